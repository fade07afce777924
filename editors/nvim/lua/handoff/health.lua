local M = {}

function M.check()
  vim.health.start("handoff")
  if vim.fn.has("nvim-0.11.2") == 0 then
    return vim.health.error("Neovim 0.11.2 or later is needed")
  end
  local config, err = require("handoff").config()
  if err then
    return vim.health.error(err)
  end
  local cmd = config.cmd
  if type(cmd) == "table" then
    local result = vim.system({ cmd[1], "--version" }):wait()
    if result.code ~= 0 or not vim.startswith(result.stdout or "", "handoff ") then
      return vim.health.error(("`%s` does not run, or is a different program"):format(cmd[1]), result.stderr or "")
    end
    vim.health.ok(("%s, at %s"):format(vim.trim(result.stdout), vim.fn.exepath(cmd[1])))
  end
  if vim.lsp.is_enabled("handoff") then
    vim.health.ok(("the server is enabled; instances running: %d"):format(#vim.lsp.get_clients({ name = "handoff" })))
  else
    vim.health.warn("the server is not enabled, so no buffer is checked", 'Add vim.lsp.enable("handoff")')
  end
  if vim.fn.executable("git") == 0 then
    vim.health.warn("git was not found; checks work without it, but commits do not")
  end
end

return M

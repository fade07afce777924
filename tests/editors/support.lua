-- Helpers for the tests in real Neovim. Loading this sets up the plugin as docs/editors.md says.

local M = { project = vim.fn.getcwd() }

vim.env.CODEX_HOME = vim.fn.tempname()
-- `-l` raises it, and Neovim then takes a jump from a blank line for an error.
vim.o.verbose = 0
vim.opt.runtimepath:append(M.project .. "/editors/nvim")
vim.cmd.runtime("plugin/handoff.lua")
vim.lsp.enable("handoff")

-- An unanswered prompt would end Neovim in mid-test, with exit code 0. `wanted = false` cancels.
local user = { wanted = "", typed = "", said = "" }
M.user = user
vim.ui.select = function(items, options, choose)
  user.asked = options.prompt
  choose(vim.iter(items):find(function(item)
    return user.wanted and (options.format_item or tostring)(item):find(user.wanted, 1, true)
  end))
end
vim.ui.input = function(options, confirm)
  user.asked = options.prompt
  confirm(user.typed)
end
vim.notify = function(message)
  user.said = message
end

function M.wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), ("never saw %s; the last message was: %s"):format(what, user.said))
end

function M.shows(text, buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), "\n"):find(text, 1, true) ~= nil
end

function M.git(...)
  return vim.system({ "git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", ... }):wait().stdout
end

function M.run(command, what, condition)
  vim.cmd.normal(vim.keycode("<Esc>"))
  vim.cmd("Handoff " .. command)
  M.wait_for(what, condition)
end

function M.diagnostic(rule)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == rule
  end)
end

function M.go_to(rule)
  M.wait_for(rule, function()
    return M.diagnostic(rule) ~= nil
  end)
  local found = M.diagnostic(rule)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  return found
end

function M.quick_fix(rule)
  M.go_to(rule)
  vim.lsp.buf.code_action({ context = { only = { "quickfix" } } })
  M.wait_for(rule .. " go away", function()
    return M.diagnostic(rule) == nil
  end)
end

return M

-- Shows on the command line what a slow command is doing. Neovim itself shows no LSP progress.
local M = {}

--- Shows the server's progress until the returned function is called.
---@param client vim.lsp.Client
---@return fun()
function M.show(client)
  local is_shown = false
  local id = vim.api.nvim_create_autocmd("LspProgress", {
    callback = function(event)
      local value = event.data.params.value
      if event.data.client_id == client.id and value.kind ~= "end" then
        local text = ("handoff: %s…"):format(value.message or value.title)
        -- A longer line would make Neovim ask for a key press.
        vim.api.nvim_echo({ { vim.fn.strcharpart(text, 0, vim.v.echospace) } }, false, {})
        is_shown = true
      end
    end,
  })
  return function()
    vim.api.nvim_del_autocmd(id)
    if is_shown then
      vim.api.nvim_echo({ { "" } }, false, {})
    end
  end
end

return M

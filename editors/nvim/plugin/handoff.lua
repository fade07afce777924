vim.filetype.add({
  filename = { [".pending-resume"] = "handoffpointer" },
  pattern = { [".*/handoffs/CURRENT"] = "handoffpointer" },
})

vim.api.nvim_create_user_command("Handoff", function(call)
  require("handoff").run(call.fargs)
end, {
  nargs = "*",
  -- While a prompt is selected, `:` starts the command line with a range.
  range = true,
  desc = "Generate, take over or advance a handoff",
  complete = function(lead, line, column)
    return require("handoff.commands").complete(lead, line:sub(1, column))
  end,
})

vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("handoff", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "handoff" then
      require("handoff.prompts").attach(client, event.buf)
    end
  end,
})

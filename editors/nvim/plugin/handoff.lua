vim.filetype.add({
  filename = { [".pending-resume"] = "handoffpointer" },
  pattern = { [".*/handoffs/CURRENT"] = "handoffpointer" },
})

vim.api.nvim_create_user_command("Handoff", function(call)
  require("handoff").run(call.fargs)
end, {
  nargs = "*",
  desc = "Generate, take over or advance a handoff",
  complete = function(lead, line, column)
    return require("handoff.commands").complete(lead, line:sub(1, column))
  end,
})

-- Code lenses and code actions run like `:Handoff`, which saves buffers first and reloads them afterwards.
---@type table<string, fun(command: lsp.Command, context: table)>
local commands = {}
for _, name in ipairs({ "handoff.showCommit", unpack(vim.tbl_values(require("handoff.commands").names)) }) do
  commands[name] = function(command, context)
    local client = assert(vim.lsp.get_client_by_id(context.client_id))
    local flags = command.arguments and command.arguments[1] or {} --[[@as handoff.Flags]]
    require("handoff.action").run(client, name, flags)
  end
end

---@type vim.lsp.Config
return {
  cmd = { "handoff", "lsp" },
  filetypes = { "markdown", "json", "jsonc", "toml", "yaml", "text", "handoffpointer" },
  root_markers = { ".git", "handoff.toml" },
  commands = commands,
  init_options = { showsPages = true, commandNames = { [""] = ":Handoff {}", ["check --fix"] = ":Handoff fix" } },
  handlers = {
    -- Neovim only moves the cursor to a new handoff's first prompt, and does not select it.
    ["window/showDocument"] = function(err, params, context)
      local result = vim.lsp.handlers["window/showDocument"](err, params, context)
      local client, range = vim.lsp.get_client_by_id(context.client_id), params.selection
      if client and result.success and range and not vim.deep_equal(range.start, range["end"]) then
        require("handoff.prompts").select(client, range)
      end
      return result
    end,
    ["handoff/overviewChanged"] = function(_, _, context)
      require("handoff.overview").on_change(context.client_id)
    end,
  },
}

-- Lists the problems of all live handoffs, and applies the safe fixes to one.
local M = {}

---@type any Neovim's types know only the standard kinds.
local FIX_ALL = "source.fixAll.handoff"

--- Fills the quickfix list.
---@param client vim.lsp.Client
---@param flags handoff.Flags
function M.check(client, flags)
  require("handoff.action").request(client, "handoff.list", flags, function(result)
    if not result.controls then
      return vim.notify("handoff: " .. result.message, vim.log.levels.ERROR)
    end
    local items = {}
    for _, row in ipairs(vim.list_extend({ result }, result.handoffs)) do
      for _, problem in ipairs(row.problems) do
        local text, type = ("%s [%s]"):format(problem.message, problem.rule), problem.severity:sub(1, 1):upper()
        local filename = vim.fs.joinpath(result.controls.root, problem.path)
        table.insert(items, { filename = filename, lnum = problem.line, text = text, type = type })
      end
    end
    for line in result.remarks:gmatch("Could not read [^\n]*") do
      table.insert(items, { text = line, type = "E" })
    end
    vim.fn.setqflist({}, " ", { title = "Problems in handoffs", items = items })
    if #items > 0 then
      return vim.cmd.copen()
    end
    vim.notify(#result.handoffs > 0 and "No problem was found in the live handoffs." or "There is no handoff here.")
  end)
end

function M.fix()
  local client = vim.lsp.get_clients({ name = "handoff", bufnr = 0 })[1]
  if not client then
    return vim.notify("Open the handoff that you want to fix first.")
  end
  local params = vim.lsp.util.make_range_params(0, client.offset_encoding) --[[@as lsp.CodeActionParams]]
  params.context = { only = { FIX_ALL }, diagnostics = {} }
  client:request("textDocument/codeAction", params, function(err, actions)
    if actions and actions[1] then
      return vim.lsp.util.apply_workspace_edit(actions[1].edit, client.offset_encoding)
    end
    local reason = actions and "There is no safe fix to apply." or "Open the handoff that you want to fix first."
    vim.notify(err and "handoff: " .. err.message or reason)
  end, 0)
end

return M

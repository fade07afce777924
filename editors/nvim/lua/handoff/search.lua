-- Shows the statements that a search has found in the quickfix list.
local M = {}

---@class handoff.Hit
---@field path string
---@field line integer
---@field text string
---@field date string|vim.NIL|nil
---@field commit string|vim.NIL|nil The commit that has the statement, if no file has it any more.
---@field worktree string|vim.NIL|nil
---@field holds boolean|vim.NIL|nil
---@field reason string

---@param value any
---@return string?
local function optional(value)
  return type(value) == "string" and value or nil
end

---@param hit handoff.Hit
---@param root string
---@return vim.quickfix.entry
local function to_entry(hit, root)
  local verdict = hit.holds == true and "Still holds" or hit.holds == false and "No longer holds" or "May not hold"
  local text = ("%s %s [%s: %s]"):format(optional(hit.date) or "", hit.text, verdict, hit.reason)
  local commit = optional(hit.commit)
  if commit then
    return { module = ("%s:%s"):format(commit:sub(1, 7), hit.path), lnum = hit.line, text = text }
  end
  return { filename = vim.fs.joinpath(optional(hit.worktree) or root, hit.path), lnum = hit.line, text = text }
end

---@param result handoff.Result
function M.show(result)
  local root = vim.uri_to_fname(result.root)
  local items = vim.tbl_map(function(hit)
    return to_entry(hit, root)
  end, result.results)
  vim.fn.setqflist({}, " ", { title = ("What handoffs say (%d of %d)"):format(#items, result.total), items = items })
  vim.cmd.copen()
  if result.notes and #result.notes > 0 then
    vim.notify(table.concat(result.notes, "\n"), vim.log.levels.WARN)
  end
end

return M

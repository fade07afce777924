-- Follows the server's list of handoffs, for the status line and for the open reports.
local M = {}

---@class handoff.Repository
---@field root string
---@field resume { path: string, verdict: string }|vim.NIL|nil
---@field handoffs { path: string, title: string }[]

---@type any Neovim's types know only the standard methods.
local METHOD = "handoff/overview"

--- Requests are delayed, because the server reports a change for each keystroke in a handoff.
local DEBOUNCE_MS = 300

--- The repositories of each watched client, by the client's id.
---@type table<integer, handoff.Repository[]>
local repositories = {}

---@type table<integer, boolean>
local is_scheduled = {}

---@param client vim.lsp.Client
local function load(client)
  client:request(METHOD, nil, function(_, result)
    repositories[client.id] = result and result.repositories or {}
    vim.cmd.redrawstatus({ bang = true })
  end)
end

--- Asks for the list once, after which the server reports each change.
---@param client vim.lsp.Client
function M.watch(client)
  if not repositories[client.id] then
    repositories[client.id] = {}
    load(client)
  end
end

--- Handles `handoff/overviewChanged`.
---@param client_id integer
function M.on_change(client_id)
  if is_scheduled[client_id] then
    return
  end
  is_scheduled[client_id] = true
  vim.defer_fn(function()
    is_scheduled[client_id] = nil
    local client = vim.lsp.get_client_by_id(client_id)
    if client then
      load(client)
      require("handoff.report").refresh(client)
    end
  end, DEBOUNCE_MS)
end

--- Returns the title and the verdict of the handoff to resume in the repository of `file`, or "".
---@param file string
---@return string
function M.status(file)
  local innermost, length = nil, 0
  for _, client in ipairs(vim.lsp.get_clients({ name = "handoff" })) do
    M.watch(client)
    for _, repository in ipairs(repositories[client.id]) do
      local root = vim.uri_to_fname(repository.root)
      if #root > length and vim.fs.relpath(root, file) then
        innermost, length = repository, #root
      end
    end
  end
  local resume = innermost and innermost.resume
  if not innermost or type(resume) ~= "table" then
    return ""
  end
  local row = vim.iter(innermost.handoffs):find(function(other)
    return other.path == resume.path
  end)
  -- A status line evaluates `%{...}`, so a title must not be able to contain that.
  local title = vim.fn.strcharpart(row and row.title or resume.path, 0, 36):gsub("%%", "％")
  return ("%s · %s"):format(title, resume.verdict)
end

return M

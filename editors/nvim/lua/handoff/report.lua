-- Shows a report in a window, in which <CR> opens the file, commit or step under the cursor.
local M = {}

---@class handoff.Link
---@field start integer[] The line and the byte column, both from 0.
---@field end integer[]
---@field command lsp.Command
---@field is_passage? boolean

---@class handoff.Controls
---@field root string
---@field kind string
---@field title string
---@field summary string
---@field syntax string
---@field links handoff.Link[]
---@field buttons lsp.Command[]
---@field for_agent string|vim.NIL|nil
---@field refresh lsp.Command|vim.NIL|nil
---@field digest string

---@class handoff.Report
---@field client vim.lsp.Client
---@field result handoff.Result
---@field links handoff.Link[] The links of the text and the buttons, at their places in the buffer.

local namespace = vim.api.nvim_create_namespace("handoff.report")
local notices = vim.api.nvim_create_namespace("handoff.notice")

--- The commands that open another report, and no file.
local OPEN_REPORTS = { "handoff.brief", "handoff.diff", "handoff.showCommit", "handoff.takeOver" }

--- The open reports, by buffer.
---@type table<integer, handoff.Report>
local reports = {}

--- Returns the line of buttons above the text, with a link for each.
---@param controls handoff.Controls
---@return string, handoff.Link[]
local function button_line(controls)
  local sharing =
    { { title = "gy Copy as Markdown", command = "copy" }, { title = "gs Send to an agent", command = "send" } }
  local buttons = vim.list_extend(type(controls.for_agent) == "string" and sharing or {}, controls.buttons)
  local line, links = "", {}
  for _, button in ipairs(buttons) do
    table.insert(links, { start = { 0, #line }, ["end"] = { 0, #line + #button.title + 2 }, command = button })
    line = ("%s[%s]  "):format(line, button.title)
  end
  return vim.trim(line), links
end

---@param buffer integer
---@param client vim.lsp.Client
---@param result handoff.Result
local function render(buffer, client, result)
  local controls = result.controls --[[@as handoff.Controls]]
  local buttons, links = button_line(controls)
  local lines = buttons == "" and {} or { buttons, "" }
  for _, link in ipairs(controls.links) do
    local start, stop = link.start, link["end"]
    local moved = { start = { start[1] + #lines, start[2] }, ["end"] = { stop[1] + #lines, stop[2] } }
    table.insert(links, vim.tbl_extend("force", link, moved))
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.list_extend(lines, vim.split(result.page, "\r?\n")))
  vim.bo[buffer].modifiable, vim.bo[buffer].filetype = false, controls.syntax
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  vim.api.nvim_buf_clear_namespace(buffer, notices, 0, -1)
  for _, link in ipairs(links) do
    if not link.is_passage then
      local mark = { end_row = link["end"][1], end_col = link["end"][2], hl_group = "Underlined", strict = false }
      vim.api.nvim_buf_set_extmark(buffer, namespace, link.start[1], link.start[2], mark)
    end
  end
  reports[buffer] = { client = client, result = result, links = links }
end

--- Returns the innermost link at the cursor, or else the first one on its line.
---@param links handoff.Link[]
---@return handoff.Link?
local function link_at_cursor(links)
  local row, column = unpack(vim.api.nvim_win_get_cursor(0))
  ---@param position integer[]
  ---@return integer
  local function offset(position)
    return vim.api.nvim_buf_get_offset(0, position[1]) + position[2]
  end
  local cursor, best, shortest, first = offset({ row - 1, column }), nil, math.huge, nil
  for _, link in ipairs(links) do
    local start, stop = offset(link.start), offset(link["end"])
    if start <= cursor and cursor < stop and stop - start < shortest then
      best, shortest = link, stop - start
    elseif link.start[1] == row - 1 and row > 1 and (not first or start < offset(first.start)) then
      first = link
    end
  end
  return best or first
end

---@param how "copy"|"send"
local function share(how)
  local text = reports[vim.api.nvim_get_current_buf()].result.controls.for_agent
  if type(text) ~= "string" then
    return vim.notify("handoff: this report has no text for an agent", vim.log.levels.WARN)
  end
  require("handoff.share")[how](text)
end

local function follow()
  local report = reports[vim.api.nvim_get_current_buf()]
  local command = (link_at_cursor(report.links) or {}).command
  if command and not command.arguments then
    share(command.command --[[@as "copy"|"send"]])
  elseif command then
    if not vim.list_contains(OPEN_REPORTS, command.command) then
      M.leave()
    end
    require("handoff").execute(command.command, command.arguments[1] --[[@as handoff.Flags]])
  end
end

---@return integer
local function create_buffer()
  local buffer = vim.api.nvim_create_buf(false, true)
  -- A modeline in a handoff must not be able to set options.
  vim.bo[buffer].modeline, vim.bo[buffer].bufhidden = false, "wipe"
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = buffer, desc = "Close the report" })
  vim.keymap.set("n", "<CR>", follow, { buffer = buffer, desc = "Open what is under the cursor" })
  for keys, how in pairs({ gy = "copy", gs = "send" }) do
    vim.keymap.set("n", keys, function()
      share(how)
    end, { buffer = buffer, desc = how .. " the text for the next worker" })
  end
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      reports[buffer] = nil
    end,
  })
  return buffer
end

--- Shows a result, in the window of the last report of its kind if that is still open.
---@param client vim.lsp.Client
---@param result handoff.Result
function M.show(client, result)
  local buffer = vim.iter(pairs(reports)):find(function(open, report)
    return report.result.controls.kind == result.controls.kind and vim.fn.bufwinid(open) ~= -1
  end)
  if buffer then
    vim.api.nvim_set_current_win(vim.fn.bufwinid(buffer))
  else
    buffer = create_buffer()
    vim.cmd.sbuffer(buffer)
    vim.wo[0][0].wrap, vim.wo[0][0].linebreak, vim.wo[0][0].breakindent = true, true, true
  end
  render(buffer, client, result)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  require("handoff.overview").watch(client)
end

--- Returns the flags that name the handoff of the current report, or nil in any other buffer.
---@return handoff.Flags?
function M.location()
  local result = (reports[vim.api.nvim_get_current_buf()] or {}).result
  local root = result and result.controls.root
  return root and { root = root, current = type(result.handoff) == "string" and root .. "/" .. result.handoff or nil }
end

--- Moves to a window in which a file can be opened without replacing a report.
function M.leave()
  local windows = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  for _, window in ipairs(vim.list_extend(windows, vim.api.nvim_tabpage_list_wins(0))) do
    if window ~= 0 and vim.bo[vim.api.nvim_win_get_buf(window)].buftype == "" then
      return vim.api.nvim_set_current_win(window)
    end
  end
  vim.cmd.new()
end

--- Makes each of the client's reports again, if it can go out of date.
---@param client vim.lsp.Client
function M.refresh(client)
  for buffer, report in pairs(reports) do
    local controls = report.result.controls --[[@as handoff.Controls]]
    local refresh = controls.refresh
    if report.client == client and type(refresh) == "table" then
      local flags = refresh.arguments[1] --[[@as handoff.Flags]]
      require("handoff.action").request(client, refresh.command, flags, function(result)
        if reports[buffer] ~= report then
          return
        end
        if result.controls and result.controls.digest ~= controls.digest then
          return render(buffer, client, result)
        end
        local reason = result.unsaved and "the handoff has unsaved changes" or result.message
        local notice = reason and { { { "This report may be out of date: " .. reason, "WarningMsg" } } } or {}
        vim.api.nvim_buf_set_extmark(buffer, notices, 0, 0, { id = 1, virt_lines = notice })
      end)
    end
  end
end

return M

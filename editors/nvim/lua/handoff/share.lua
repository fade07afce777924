-- Hands a briefing, or the prompt for the next session, to the clipboard or to an agent's terminal.
local M = {}

---@param text string
function M.copy(text)
  vim.fn.setreg('"', text)
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", text)
  end
  vim.notify("Copied as Markdown.")
end

--- Types only the path of a file with the text, because a shell would run each line of the text itself.
--- The user still has to press Enter.
---@param text string
---@param buffer integer
local function send_to(text, buffer)
  local file = vim.fn.tempname() .. "-briefing.md"
  vim.fn.writefile(vim.split(text, "\n"), file)
  vim.fn.chansend(vim.bo[buffer].channel, ("Please read %s and continue the work that it describes."):format(file))
  if vim.fn.win_gotoid(vim.fn.bufwinid(buffer)) == 0 then
    vim.cmd.sbuffer(buffer)
  end
end

---@param text string
function M.send(text)
  local terminals = vim.tbl_filter(function(buffer)
    return vim.bo[buffer].buftype == "terminal" and vim.fn.jobwait({ vim.bo[buffer].channel }, 0)[1] == -1
  end, vim.api.nvim_list_bufs())
  if #terminals == 0 then
    return vim.notify("handoff: start the agent in a :terminal first, or copy the text with gy", vim.log.levels.WARN)
  end
  local options = { prompt = "Send to the agent in", kind = "handoff", format_item = vim.api.nvim_buf_get_name }
  vim.ui.select(terminals, options, function(buffer)
    if buffer then
      send_to(text, buffer)
    end
  end)
end

return M

-- Runs a server command: saves the buffers that it needs, asks its questions, and shows its report.
local M = {}

---@class handoff.Question
---@field id string
---@field text string
---@field options { id: string, label: string }[]

---@class handoff.Result
---@field status "done"|"failed"|"question"|"error"
---@field root? string
---@field message? string
---@field unsaved? string
---@field question? handoff.Question
---@field report? string
---@field notes? string[]
---@field effects? { message: string }[]
---@field changes? { path: string, action: string, from?: string, diff?: string }[]
---@field dry_run? boolean
---@field results? handoff.Hit[]
---@field total? integer

--- The commands whose report opens in a window, with the filetype of that window.
---@type table<string, string>
local PAGES = {
  ["handoff.brief"] = "markdown",
  ["handoff.takeOver"] = "markdown",
  ["handoff.diff"] = "diff",
  ["handoff.close"] = "text",
  ["handoff.list"] = "text",
  ["handoff.session"] = "text",
}

---@return integer[]
local function file_buffers()
  return vim.tbl_filter(function(buffer)
    return vim.api.nvim_buf_is_loaded(buffer)
      and vim.bo[buffer].buftype == ""
      and vim.api.nvim_buf_get_name(buffer) ~= ""
  end, vim.api.nvim_list_bufs())
end

---@param result handoff.Result
---@param path? string
---@return integer?
local function buffer_of(result, path)
  local file = path and result.root and vim.fn.resolve(vim.fs.joinpath(vim.uri_to_fname(result.root), path))
  return vim.iter(file_buffers()):find(function(buffer)
    return vim.fn.resolve(vim.api.nvim_buf_get_name(buffer)) == file
  end)
end

---@param question handoff.Question
---@param on_answer fun(answer?: string)
local function ask(question, on_answer)
  if #question.options == 0 then
    return vim.ui.input({ prompt = question.text .. " " }, on_answer)
  end
  vim.ui.select(question.options, {
    prompt = question.text,
    kind = "handoff",
    format_item = function(option)
      return ("%s: %s"):format(option.id, option.label)
    end,
  }, function(option)
    on_answer(option and option.id)
  end)
end

--- Reloads the buffers of changed files. Modified buffers are skipped, so that no edit is lost.
---@param result handoff.Result
local function reload(result)
  for _, change in ipairs(result.changes or {}) do
    local buffer = buffer_of(result, change.from or change.path)
    if buffer and not vim.bo[buffer].modified then
      if change.from then
        local moved = vim.fn.bufadd(vim.fs.joinpath(vim.uri_to_fname(result.root), change.path))
        for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
          vim.bo[moved].buflisted = true
          vim.api.nvim_win_set_buf(window, moved)
        end
        vim.api.nvim_buf_delete(buffer, {})
      elseif change.action ~= "delete" then
        vim.api.nvim_buf_call(buffer, function()
          vim.cmd("silent edit")
        end)
      end
    end
  end
end

---@param text string
---@param filetype string
local function open_report(text, filetype)
  vim.cmd.new()
  vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(text, "\r?\n"))
  -- A modeline in a handoff must not be able to set options.
  vim.bo.modeline = false
  vim.bo.buftype, vim.bo.bufhidden, vim.bo.swapfile, vim.bo.buflisted = "nofile", "wipe", false, false
  vim.bo.modifiable, vim.bo.filetype = false, filetype
  vim.keymap.set("n", "q", "<Cmd>close<CR>", { buffer = true, desc = "Close the report" })
end

---@param command string
---@param result handoff.Result
local function show(command, result)
  if result.results and #result.results > 0 then
    return require("handoff.search").show(result)
  end
  local lines = { result.report }
  vim.list_extend(lines, result.notes and #result.notes > 0 and { "", unpack(result.notes) } or {})
  for _, effect in ipairs(result.effects or {}) do
    table.insert(lines, effect.message)
  end
  for _, change in ipairs(result.changes or {}) do
    table.insert(lines, change.diff)
  end
  local filetype = result.dry_run and "diff" or PAGES[command]
  if filetype then
    open_report(table.concat(lines, "\n"), filetype)
  else
    vim.notify(table.concat(lines, "\n"), vim.log.levels[result.status == "failed" and "ERROR" or "INFO"])
  end
end

---@param client vim.lsp.Client
---@param command string
---@param flags handoff.Flags
function M.run(client, command, flags)
  local modified = vim.tbl_filter(function(buffer)
    return vim.bo[buffer].modified
  end, file_buffers())
  local extra = { silent = true, unsaved = vim.tbl_map(vim.api.nvim_buf_get_name, modified) }
  local params = { command = command, arguments = { vim.tbl_extend("force", flags, extra) } }
  local end_progress = require("handoff.progress").show(client)
  client:request("workspace/executeCommand", params, function(err, result)
    end_progress()
    ---@cast result handoff.Result
    if err or result.status == "error" then
      local buffer = result and buffer_of(result, result.unsaved)
      if buffer and vim.bo[buffer].modified then
        pcall(vim.api.nvim_buf_call, buffer, vim.cmd.update)
        if not vim.bo[buffer].modified then
          return M.run(client, command, flags)
        end
      end
      vim.notify("handoff: " .. (err or result).message, vim.log.levels.ERROR)
    elseif result.question then
      ask(result.question, function(answer)
        if answer then
          M.run(client, command, vim.tbl_deep_extend("force", flags, { answers = { [result.question.id] = answer } }))
        end
      end)
    else
      if not result.dry_run then
        reload(result)
      end
      show(command, result)
    end
  end)
end

return M

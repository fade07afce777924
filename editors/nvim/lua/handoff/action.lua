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
---@field page? string
---@field controls? handoff.Controls
---@field handoff? string|vim.NIL
---@field no_handoff? string
---@field notes? string[]
---@field effects? { message: string }[]
---@field changes? { path: string, action: string, from?: string, diff?: string }[]
---@field declined? boolean
---@field dry_run? boolean
---@field results? handoff.Hit[]
---@field total? integer
---@field handoffs? table[]
---@field problems? table[]
---@field remarks? string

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
---@param follows_moves boolean Whether the windows of a moved file show it in its new place.
local function reload(result, follows_moves)
  for _, change in ipairs(result.changes or {}) do
    local buffer = buffer_of(result, change.from or change.path)
    if buffer and not vim.bo[buffer].modified then
      if change.from then
        local moved = vim.fn.bufadd(vim.fs.joinpath(vim.uri_to_fname(result.root), change.path))
        for _, window in ipairs(follows_moves and vim.fn.win_findbuf(buffer) or {}) do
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

---@param note string
---@return boolean
local function is_important(note)
  return not vim.startswith(note, "selected ")
end

---@param client vim.lsp.Client
---@param result handoff.Result
local function show(client, result)
  local controls = result.controls --[[@as handoff.Controls]]
  local is_short = controls.kind == "report" or controls.kind == "search" or result.declined
  if result.results and #result.results > 0 then
    require("handoff.search").show(result)
  elseif is_short and not result.dry_run and result.status ~= "failed" then
    -- More lines would make Neovim ask for a key press, when the user is about to write.
    local lines = { controls.summary, unpack(vim.tbl_filter(is_important, result.notes or {})) }
    local is_draft = result.declined or result.page:find("[empty-section]", 1, true)
    vim.notify(is_draft and table.concat(lines, "\n") or result.page or "", vim.log.levels.INFO)
  else
    require("handoff.report").show(client, result)
  end
end

--- Sends a command once, and passes on its result.
---@param client vim.lsp.Client
---@param command string
---@param flags handoff.Flags
---@param on_result fun(result: handoff.Result)
function M.request(client, command, flags, on_result)
  local modified = vim.tbl_filter(function(buffer)
    return vim.bo[buffer].modified
  end, file_buffers())
  local unsaved = vim.tbl_map(vim.api.nvim_buf_get_name, modified)
  local extra = { silent = true, guided = true, page = "text", unsaved = unsaved }
  local params = { command = command, arguments = { vim.tbl_extend("force", flags, extra) } }
  client:request("workspace/executeCommand", params, function(err, result)
    on_result(err and { status = "error", message = err.message } or result)
  end)
end

---@param client vim.lsp.Client
---@param result handoff.Result
local function offer_generate(client, result)
  vim.ui.select({ "Generate a handoff", "Cancel" }, { prompt = result.no_handoff, kind = "handoff" }, function(choice)
    if choice == "Generate a handoff" then
      M.run(client, "handoff.generate", { root = result.root })
    end
  end)
end

---@param client vim.lsp.Client
---@param command string
---@param flags handoff.Flags
function M.run(client, command, flags)
  local end_progress = require("handoff.progress").show(client)
  M.request(client, command, flags, function(result)
    end_progress()
    if result.no_handoff then
      offer_generate(client, result)
    elseif result.status == "error" then
      local buffer = buffer_of(result, result.unsaved)
      if buffer and vim.bo[buffer].modified then
        pcall(vim.api.nvim_buf_call, buffer, vim.cmd.update)
        if not vim.bo[buffer].modified then
          return M.run(client, command, flags)
        end
      end
      vim.notify("handoff: " .. result.message, vim.log.levels.ERROR)
    elseif result.question then
      ask(result.question, function(answer)
        if answer then
          M.run(client, command, vim.tbl_deep_extend("force", flags, { answers = { [result.question.id] = answer } }))
        end
      end)
    elseif command ~= "handoff.open" then
      if not result.dry_run then
        reload(result, command ~= "handoff.archive")
      end
      show(client, result)
    end
  end)
end

return M

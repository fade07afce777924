-- Parses and completes the arguments of `:Handoff`.
local M = {}

--- The argument of a server command.
---@alias handoff.Flags table<string, any>

--- The server's name for each subcommand that it runs.
---@type table<string, string>
M.names = {
  ["generate"] = "handoff.generate",
  ["brief"] = "handoff.brief",
  ["diff"] = "handoff.diff",
  ["take-over"] = "handoff.takeOver",
  ["advance"] = "handoff.advance",
  ["note"] = "handoff.note",
  ["close"] = "handoff.close",
  ["finish"] = "handoff.finish",
  ["search"] = "handoff.search",
  ["archive"] = "handoff.archive",
  ["split"] = "handoff.split",
  ["branch"] = "handoff.branch",
  ["migrate"] = "handoff.migrate",
  ["list"] = "handoff.list",
  ["session"] = "handoff.session",
  ["init"] = "handoff.init",
}

---@type table<string, string>
local FLAGS = {
  ["generate"] = "--format --from --session --parent --tag --status --project --by --dry-run",
  ["brief"] = "--format --project --budget",
  ["diff"] = "--format --project",
  ["take-over"] = "--format --project --by --dry-run",
  ["advance"] = "--step --status --note --error --command --replace-steps --title --from --session --format --project"
    .. " --by --dry-run",
  ["note"] = "--kind --path --format --project --dry-run",
  ["finish"] = "--format --project --dry-run",
  ["search"] = "--file --limit",
  ["close"] = "--no-commit --dry-run",
  ["archive"] = "--finished --tag --dry-run",
  ["split"] = "--dry-run",
  ["branch"] = "--purpose --parent --switch --dry-run",
  ["migrate"] = "--dry-run",
  ["list"] = "--all",
  ["session"] = "",
  ["init"] = "--agent --dry-run",
  ["check"] = "--all",
  ["fix"] = "",
  ["next-prompt"] = "",
  ["previous-prompt"] = "",
}

--- The key for the words before the first flag. For other subcommands, those words are a path.
---@type table<string, string>
local LEADING =
  { generate = "title", branch = "name", note = "text", search = "words", session = "session", init = "agent" }

---@type table<string, boolean>
local SWITCHES = { dryRun = true, noCommit = true, switch = true, all = true, finished = true, replaceSteps = true }

--- The flags that take free text, in which an unknown `--word` is part of the text.
---@type table<string, boolean>
local PROSE = { note = true, error = true, command = true, purpose = true, text = true, words = true }

---@return string[]
function M.subcommands()
  local names = vim.tbl_keys(FLAGS)
  table.sort(names)
  return names
end

--- Returns the flags, or an error message. A value extends to the next flag, so it needs no quotes.
---@param subcommand string
---@param words string[]
---@return handoff.Flags, string?
function M.parse(subcommand, words)
  local known = vim.split(FLAGS[subcommand] .. " --answer", " ")
  ---@type { key: string, words: string[] }[]
  local given = { { key = LEADING[subcommand] or "path", words = {} } }
  local open = given[1]
  for _, word in ipairs(words) do
    local name, value = word:match("^%-%-(%a[%a-]*)=?(.*)$")
    if name and vim.list_contains(known, "--" .. name) then
      table.insert(given, { key = (name:gsub("%-(%a)", string.upper)), words = { value ~= "" and value or nil } })
      open = given[SWITCHES[given[#given].key] and 1 or #given]
    elseif name and not PROSE[open.key] then
      return {}, ("%s has no flag --%s; its flags are %s"):format(subcommand, name, FLAGS[subcommand])
    else
      table.insert(open.words, word)
    end
  end
  local flags = {} ---@type handoff.Flags
  for index, flag in ipairs(given) do
    local value = table.concat(flag.words, " ")
    if SWITCHES[flag.key] or flag.key == "session" and value == "" then
      flags[flag.key] = true
    elseif flag.key == "file" and value == "" then
      flags.file = vim.api.nvim_buf_get_name(0)
    elseif value == "" and index > 1 then
      return {}, ("--%s needs a value"):format(flag.key)
    elseif flag.key == "answer" then
      local id, option = value:match("^([^=]*)=?(.*)$")
      flags.answers = vim.tbl_extend("force", flags.answers or {}, { [id] = option })
    elseif flag.key == "error" or flag.key == "command" then
      flags[flag.key] = vim.list_extend(flags[flag.key] or {}, { value })
    elseif (flag.key == "path" or flag.key == "from" or flag.key == "file") and value ~= "" then
      flags[flag.key] = vim.fs.abspath(value == "%" and vim.api.nvim_buf_get_name(0) or value)
    elseif flag.key == "session" and value:find("[/\\]") then
      flags.session = vim.fs.abspath(value)
    elseif flag.key == "words" then
      flags.words = value ~= "" and flag.words or nil
    elseif flag.key == "title" and value ~= "" then
      -- Someone who is used to the terminal may put the title in quotes.
      flags.title = value:match('^"([^"]+)"$') or value
    elseif flag.key == "limit" then
      flags.limit = tonumber(value) or value
    elseif value ~= "" then
      flags[flag.key] = value
    end
  end
  return flags, nil
end

---@param lead string The word that is being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local subcommand, rest = line:match("^%s*%S+%s+(%S+)%s(.*)$")
  local words = M.subcommands()
  if subcommand and rest:match("%-%-format%s+%S*$") then
    words = { "chain", "stream", "execution", "wai", "phase", "team", "plain" }
  elseif subcommand and rest:match("%-%-kind%s+%S*$") then
    words = { "tried", "decision", "constraint", "question" }
  elseif subcommand == "init" and not vim.startswith(lead, "-") then
    words = { "claude", "codex", "gemini", "cursor" }
  elseif subcommand and (rest:match("%-%-file%s+%S*$") or rest:match("%-%-path%s+%S*$")) then
    return vim.fn.getcompletion(lead, "file")
  elseif subcommand and (vim.startswith(lead, "-") or LEADING[subcommand] and subcommand ~= "session") then
    words = vim.split(FLAGS[subcommand] or "", " ", { trimempty = true })
  elseif subcommand then
    return vim.fn.getcompletion(lead, "file")
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M

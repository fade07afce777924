-- The words of `:Handoff`.
local M = {}

--- The argument of a command of the server.
---@alias handoff.Flags table<string, any>

--- The server's name for each subcommand.
---@type table<string, string>
M.names = {
  ["generate"] = "handoff.generate",
  ["take-over"] = "handoff.takeOver",
  ["advance"] = "handoff.advance",
  ["close"] = "handoff.close",
  ["archive"] = "handoff.archive",
  ["split"] = "handoff.split",
  ["branch"] = "handoff.branch",
  ["migrate"] = "handoff.migrate",
  ["list"] = "handoff.list",
}

---@type table<string, string>
local FLAGS = {
  ["generate"] = "--format --from --parent --tag --status --project --by --dry-run",
  ["take-over"] = "--format --project --by --dry-run",
  ["advance"] = "--step --status --note --error --command --title --from --format --project --by --dry-run",
  ["close"] = "--no-commit --dry-run",
  ["archive"] = "--tag --dry-run",
  ["split"] = "--dry-run",
  ["branch"] = "--purpose --parent --switch --dry-run",
  ["migrate"] = "--dry-run",
  ["list"] = "--all",
}

--- What the words before the first flag are, where they are not a path.
---@type table<string, string>
local LEADING = { generate = "title", branch = "name" }

---@return string[]
function M.subcommands()
  local names = vim.tbl_keys(M.names)
  table.sort(names)
  return names
end

--- A flag's value runs to the next flag, so it needs no quotes.
---@param subcommand string
---@param words string[]
---@return handoff.Flags
function M.parse(subcommand, words)
  ---@type { key: string, words: string[] }[]
  local given = { { key = LEADING[subcommand] or "path", words = {} } }
  for _, word in ipairs(words) do
    local key, value = word:match("^%-%-(%a[%a-]*)=?(.*)$")
    if key then
      table.insert(given, { key = (key:gsub("%-(%a)", string.upper)), words = { value ~= "" and value or nil } })
    else
      table.insert(given[#given].words, word)
    end
  end
  local flags = {} ---@type handoff.Flags
  for index, flag in ipairs(given) do
    local value = table.concat(flag.words, " ")
    if flag.key == "answer" then
      local id, option = value:match("^([^=]*)=?(.*)$")
      flags.answers = vim.tbl_extend("force", flags.answers or {}, { [id] = option })
    elseif flag.key == "error" or flag.key == "command" then
      flags[flag.key] = vim.list_extend(flags[flag.key] or {}, { value })
    elseif (flag.key == "path" or flag.key == "from") and value ~= "" then
      flags[flag.key] = vim.fs.abspath(value == "%" and vim.api.nvim_buf_get_name(0) or value)
    elseif value ~= "" or index > 1 then
      flags[flag.key] = value == "" or value
    end
  end
  return flags
end

---@param lead string The word that is being typed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local subcommand, rest = line:match("^%s*%S+%s+(%S+)%s(.*)$")
  local words = M.subcommands()
  if subcommand and rest:match("%-%-format%s+%S*$") then
    words = { "chain", "stream", "execution", "wai", "phase" }
  elseif subcommand and (vim.startswith(lead, "-") or LEADING[subcommand]) then
    words = vim.split(FLAGS[subcommand] or "", " ", { trimempty = true })
  elseif subcommand then
    return vim.fn.getcompletion(lead, "file")
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M

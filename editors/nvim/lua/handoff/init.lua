local commands = require("handoff.commands")

local M = {}

---@param message string
local function show_error(message)
  vim.notify("handoff: " .. message, vim.log.levels.ERROR)
end

--- Returns the server's configuration, and an error message if its program cannot be found.
---@return vim.lsp.Config, string?
function M.config()
  local config = vim.lsp.config.handoff or {}
  local program = type(config.cmd) == "table" and config.cmd[1]
  if program and vim.fn.executable(program) == 0 then
    return config,
      ("`%s` was not found. Install it, or give its path as `cmd`; see :help handoff-setup"):format(program)
  end
  return config, nil
end

--- Calls `use` with a client. One server handles every repository, so a running one is reused.
---@param root string
---@param use fun(client: vim.lsp.Client)
local function with_client(root, use)
  local running = vim.lsp.get_clients({ name = "handoff", bufnr = 0 })[1]
    or vim.lsp.get_clients({ name = "handoff" })[1]
  if running then
    return use(running)
  end
  local config, err = M.config()
  if err then
    return show_error(err)
  end
  local started = vim.tbl_extend("force", config, { root_dir = root }) --[[@as vim.lsp.ClientConfig]]
  local client = vim.lsp.get_client_by_id(vim.lsp.start(started, { attach = false }) or -1)
  local is_ready = client and vim.wait(10000, function()
    return client.initialized or client:is_stopped()
  end)
  if client and is_ready and not client:is_stopped() then
    return use(client)
  end
  show_error("the server did not start; see :checkhealth handoff")
end

--- Runs one of the server's commands, such as the one behind a link.
---@param command string
---@param flags handoff.Flags
function M.execute(command, flags)
  with_client(flags.root, function(client)
    require("handoff.action").run(client, command, flags)
  end)
end

---@return string
local function current_file()
  local file = vim.bo.buftype == "" and vim.api.nvim_buf_get_name(0) or ""
  return file ~= "" and file or vim.fn.getcwd()
end

--- Returns the title and the verdict of the handoff to resume, for a status line.
---@return string
function M.status()
  return require("handoff.overview").status(current_file())
end

--- Runs `:Handoff`.
---@param words string[]
function M.run(words)
  local subcommand = words[1]
  if not subcommand then
    return vim.ui.select(commands.subcommands(), { prompt = "Handoff" }, function(choice)
      if choice then
        M.run({ choice })
      end
    end)
  end
  if not vim.list_contains(commands.subcommands(), subcommand) then
    return show_error(
      ("unknown subcommand `%s`; use one of %s"):format(subcommand, table.concat(commands.subcommands(), ", "))
    )
  end
  local flags, err = commands.parse(subcommand, vim.list_slice(words, 2))
  if err then
    return show_error(err)
  end
  if subcommand == "search" and not (flags.words or flags.file) then
    return vim.ui.input({ prompt = "Search handoffs for: " }, function(text)
      if text and text:find("%S") then
        M.run({ "search", text, unpack(words, 2) })
      end
    end)
  end
  if subcommand == "fix" then
    return require("handoff.problems").fix()
  elseif vim.endswith(subcommand, "-prompt") then
    return require("handoff.prompts").jump(subcommand == "next-prompt")
  end
  local shown = require("handoff.report").location()
  if shown then
    require("handoff.report").leave()
  end
  flags = vim.tbl_extend("force", flags, shown or { current = current_file() })
  with_client(flags.root or vim.fs.root(flags.current, ".git") or vim.fn.getcwd(), function(client)
    if subcommand == "check" then
      return require("handoff.problems").check(client, flags)
    end
    require("handoff.action").run(client, commands.names[subcommand], flags)
  end)
end

return M

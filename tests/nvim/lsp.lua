-- Real Neovim against the real server, in the demo repository.
-- Usage: nvim --clean --headless -l tests/nvim/lsp.lua PATH_TO_BINARY

local binary = vim.fs.abspath(assert(arg[1], "name the handoff binary"))
local root = vim.fn.tempname()
assert(vim.system({ binary, "demo", root }):wait().code == 0, "the demo failed")

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "never saw " .. what)
end

local function diagnostic(rule)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == rule
  end)
end

local function go_to(rule)
  wait_for(rule, function()
    return diagnostic(rule) ~= nil
  end)
  local found = diagnostic(rule)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  return found
end

local function close_hovers()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_win_get_config(window).relative ~= "" then
      vim.api.nvim_win_close(window, true)
    end
  end
end

local function hover_shows(text)
  vim.lsp.buf.hover()
  wait_for("a hover with " .. text, function()
    local window = vim.b.lsp_floating_preview
    local lines = window and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false)
    return lines ~= nil and table.concat(lines, "\n"):find(text, 1, true) ~= nil
  end)
  close_hovers()
end

local function quick_fix(rule)
  go_to(rule)
  vim.lsp.buf.code_action()
  wait_for(rule .. " go away", function()
    return diagnostic(rule) == nil
  end)
end

-- An unanswered prompt would end Neovim in mid-test, with exit code 0.
local wanted = ""
vim.ui.select = function(items, options, choose)
  choose(vim.iter(items):find(function(item)
    return vim.startswith(options.format_item(item), wanted)
  end))
end

-- The set-up that docs/editors.md gives.
vim.lsp.config("handoff", { cmd = { binary, "lsp" }, filetypes = { "markdown", "json" }, root_markers = { ".git" } })
vim.lsp.enable("handoff")
vim.cmd.edit(vim.fn.glob(root .. "/plans/handoffs/*token-expiry*"))

-- Typed text shifts the columns, by a character that is wider than one byte.
local line = go_to("stale-identifier").lnum
vim.api.nvim_buf_set_text(0, line, 2, line, 2, { "🙂 " })
wait_for("the diagnostic move", function()
  local found = diagnostic("stale-identifier")
  return found ~= nil and found.col == #"- 🙂 `"
end)
go_to("stale-identifier")
hover_shows("Say what the loader reads")
quick_fix("stale-identifier")
assert(vim.api.nvim_get_current_line():find("- 🙂 `read_token_file` still", 1, true), "the name is not fixed")

quick_fix("missing-section")
assert(vim.fn.search("^## Risks & Blockers$", "w") > 0, "the section is not inserted")

quick_fix("invalid-parent")
hover_shows("Keep sign-in tokens between runs")
vim.lsp.buf.definition()
wait_for("the parent open", function()
  return vim.api.nvim_buf_get_name(0):find("token-cache", 1, true) ~= nil
end)

-- An action writes to disk, and the new handoff opens at its first prompt.
vim.cmd("silent wall")
vim.cmd.edit(vim.fn.glob(root .. "/plans/handoffs/*token-expiry*"))
wanted = "Advance"
vim.lsp.buf.code_action()
wait_for("the next handoff open", function()
  return vim.api.nvim_get_current_line():find("^<!%-%- Write below") ~= nil
end)
assert(vim.fn.search("^\\*\\*Chain:.* seq `3`", "wn") > 0, "it is not the next link")

io.write("nvim: all passed\n")

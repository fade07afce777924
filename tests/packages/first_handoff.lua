-- Follows the README's steps for Neovim, in a repository that has no handoff.

local function wait_for(what, condition)
  assert(vim.wait(60000, condition, 20), "never saw " .. what)
end

local function shows(text)
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, false), "\n"):find(text, 1, true) ~= nil
end

local function type_keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mtx", false)
end

vim.cmd('Handoff generate "Round fees" --format plain')
wait_for("the draft's warning", function()
  return shows("# Handoff: Round fees") and #vim.diagnostic.get(0) == 1
end)
type_keys("c`add_fee` works.<Esc>]h")
wait_for("the second prompt", function()
  return vim.api.nvim_get_current_line():find("next steps", 1, true) ~= nil
end)
type_keys("c1. Round the fee.<Esc>")
vim.cmd.write()
wait_for("a clean handoff", function()
  return #vim.diagnostic.get(0) == 0
end)

vim.cmd("Handoff brief")
wait_for("the briefing", function()
  return shows("Verdict: current") and shows("Round the fee.")
end)

vim.cmd("Handoff init claude")
wait_for("the agent's settings", function()
  return shows("Wrote .mcp.json") and vim.uv.fs_stat(".mcp.json") ~= nil
end)

vim.cmd.help("handoff-setup")
print("the first handoff works")

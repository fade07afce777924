-- Real Neovim with the plugin, in the demo repository. `handoff` is on the PATH.
-- Usage: nvim --clean --headless -l tests/editors/nvim.lua

local support = dofile("tests/editors/support.lua")
local project, user, git, go_to = support.project, support.user, support.git, support.go_to
local quick_fix, run, shows, wait_for = support.quick_fix, support.run, support.shows, support.wait_for

local root = vim.fn.tempname()
assert(vim.system({ "handoff", "demo", root }):wait().code == 0, "the demo failed")
vim.fn.chdir(root)

local function hover_shows(text)
  vim.lsp.buf.hover()
  wait_for("a hover with " .. text, function()
    local window = vim.b.lsp_floating_preview
    return window ~= nil and shows(text, vim.api.nvim_win_get_buf(window))
  end)
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
end

local function git_status()
  return git("status", "--porcelain", "-uall")
end

-- With no file open, the command starts a server.
run("list", "the list", function()
  return shows("token-expiry")
end)
vim.cmd.normal("q")

vim.cmd.edit("plans/handoffs/HANDOFF_typed.md")
for number, line in ipairs(vim.fn.readfile(project .. "/tests/editors/typed.txt")) do
  vim.cmd.normal((number == 1 and "i" or "o") .. line)
end
vim.tbl_map(go_to, { "missing-section", "thin-handoff", "invalid-parent" })
assert(go_to("stale-identifier").col == #"🙂 `", "a wide character shifts the diagnostic")
vim.cmd("bwipeout!")

local faulty = vim.fn.glob("plans/handoffs/*token-expiry*")
vim.cmd.edit(faulty)
go_to("stale-identifier")
hover_shows("Say what the loader reads")
quick_fix("stale-identifier")
assert(shows("`read_token_file` still"), "the name is not fixed")
quick_fix("invalid-parent")
hover_shows("Keep sign-in tokens between runs")

run("take-over", "the briefing", function()
  return shows("Taking over " .. faulty) and vim.bo.filetype == "markdown"
end)
assert(git_status() == " M " .. faulty .. "\n", "the buffer was not saved first")
vim.cmd.normal("q")

run("generate Speed up search --tag search", "the new handoff at its first prompt", function()
  return shows("# Speed up search") and vim.startswith(vim.api.nvim_get_current_line(), "<!--")
end)

-- Once both are committed, nothing says which chain is meant.
vim.cmd.enew()
git("add", "-A")
git("commit", "-m", "Hand off")
user.wanted, user.asked = false, nil
run("advance", "a question", function()
  return user.asked ~= nil
end)
assert(user.asked:find("Which handoff") and git_status() == "", "cancelling wrote something")
user.wanted = "token-expiry"
run("advance", "the next link", function()
  return shows("seq `3`")
end)

-- A code action saves the buffer, edits the file, and reloads it.
run("generate Tidy --format stream", "the stream", function()
  return shows("status: ")
end)
vim.cmd.normal(vim.keycode("<Esc>"))
vim.fn.search("^## Next Steps")
vim.cmd.normal("o1. [ ] Sweep the cache")
user.wanted = "Finish step 1"
go_to("empty-section")
vim.lsp.buf.code_action()
wait_for("the step ticked", function()
  return shows("1. [x] Sweep the cache") and not vim.bo.modified
end)

vim.fn.writefile({ "# Mail", "", "## Next steps", "", "1. Add `queue_mail`.", "2. Count bounces." }, "HANDOFF.md")
git("add", "HANDOFF.md")
git("commit", "-m", "Hand off")
vim.fn.writefile({ "def queue_mail(to):", "    return push(to)" }, "mail.py")
git("add", "mail.py")
git("commit", "-m", "Work on delivery")
vim.cmd.edit("HANDOFF.md")
vim.lsp.inlay_hint.enable(true, { bufnr = 0 })
wait_for("the step's state", function()
  local hint = vim.lsp.inlay_hint.get({ bufnr = 0 })[1]
  return hint ~= nil and hint.inlay_hint.label == "done"
end)
vim.api.nvim_win_set_cursor(0, { 5, 4 })
hover_shows("Work on delivery")
user.wanted = "Mark this step as done"
vim.lsp.buf.code_action()
wait_for("the finished step ticked", function()
  return shows("1. [x] Add")
end)
vim.cmd("bwipeout!")

vim.cmd.edit("mail.py")
run("note A thread in `queue_mail` lost messages. --kind tried --format plain", "the note", function()
  return user.said:find("HANDOFF.md", 1, true) ~= nil
end)
for _, search in ipairs({ "search --file", "search lost thread --limit 1" }) do
  run(search, "the note among the results", function()
    return vim.bo.buftype == "quickfix" and shows("lost messages") and shows("Still holds")
  end)
  vim.cmd.cclose()
end
vim.cmd.cfirst()
assert(vim.api.nvim_get_current_line():find("lost messages", 1, true), "the result leads to its line")
run("finish", "the mark of finished work", function()
  return shows("Work finished:")
end)
run("archive --finished", "the archived file closed", function()
  return user.said:find("archive/HANDOFF", 1, true) ~= nil and vim.fn.bufexists(root .. "/HANDOFF.md") == 0
end)

vim.cmd.edit("docs/handoffs/CURRENT")
vim.api.nvim_set_current_line("gone.md")
go_to("dangling-pointer")
vim.cmd("bwipeout!")

vim.fn.mkdir(vim.env.CODEX_HOME .. "/sessions", "p")
vim.fn.writefile({
  vim.json.encode({ type = "session_meta", payload = { id = "a", cwd = root } }),
  vim.json.encode({ type = "event_msg", payload = { type = "user_message", message = "Retry a busy upload." } }),
}, vim.env.CODEX_HOME .. "/sessions/rollout-a.jsonl")
run("session", "the session", function()
  return shows("- Retry a busy upload.")
end)
vim.cmd.close()
for command, answer in pairs({ ["generate --session"] = false, ["generate"] = "yes" }) do
  user.wanted = answer
  run(command .. " --format execution --dry-run", "a draft from the session", function()
    return shows("The user asked")
  end)
  vim.cmd.close()
end

-- A command that waits for the repository's lock says so. `cat` holds the lock until its input ends.
local is_locked, echo, echoed = false, vim.api.nvim_echo, ""
local holder = vim.system({ "flock", root, "cat" }, {
  stdin = true,
  stdout = function()
    is_locked = true
  end,
})
holder:write("locked\n")
wait_for("the lock", function()
  return is_locked
end)
vim.api.nvim_echo = function(chunks)
  echoed = chunks[1][1]
end
run("generate --session --format execution --dry-run", "the wait", function()
  return echoed:find("Waiting for flock", 1, true) ~= nil
end)
holder:write(nil)
wait_for("the end of the wait", function()
  return echoed == "" and shows("The user asked")
end)
vim.api.nvim_echo = echo
vim.cmd.close()

assert(vim.deep_equal(vim.fn.getcompletion("Handoff a", "cmdline"), { "advance", "archive" }))
assert(vim.deep_equal(vim.fn.getcompletion("Handoff advance --st", "cmdline"), { "--step", "--status" }))
local parsed = require("handoff.commands").parse("advance", vim.split("--dry-run /a.md --command make --quiet", " "))
assert(vim.deep_equal(parsed, { dryRun = true, path = "/a.md", command = { "make --quiet" } }))
run("advance --stpe 1", "a refusal", function()
  return user.said:find("stpe") ~= nil
end)

vim.cmd.checkhealth("handoff")
wait_for("a healthy report", function()
  return shows("the server is enabled")
end)
vim.lsp.config("handoff", { cmd = { "/no/handoff" } })
vim.cmd.checkhealth("handoff")
wait_for("the missing binary named", function()
  return shows("`/no/handoff` was not found")
end)

local help = vim.fn.tempname()
vim.fn.mkdir(help .. "/doc", "p")
vim.uv.fs_copyfile(project .. "/editors/nvim/doc/handoff.txt", help .. "/doc/handoff.txt")
vim.cmd.helptags(help .. "/doc")
vim.opt.runtimepath:append(help)
vim.cmd.help(":Handoff")

io.write("nvim: all passed\n")

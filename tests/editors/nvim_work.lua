-- A whole piece of work in real Neovim, from the first draft to the archive. `handoff` is on the PATH.
-- Usage: nvim --clean --headless -l tests/editors/nvim_work.lua

local support = dofile("tests/editors/support.lua")
local user, git, run, shows, wait_for = support.user, support.git, support.run, support.shows, support.wait_for

local root = vim.fn.tempname()
vim.fn.mkdir(root, "p")
vim.fn.chdir(root)
git("init", "-b", "main")
git("config", "user.name", "test")
git("config", "user.email", "test@example.invalid")

local function commit(file, lines, subject)
  vim.fn.writefile(lines, file)
  git("add", file)
  git("commit", "-m", subject)
end

local function press(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), "mx", false)
end

local function says(text)
  return function()
    return user.said:find(text, 1, true) ~= nil
  end
end

local function is_in(name)
  return function()
    return vim.api.nvim_buf_get_name(0):find(name, 1, true) ~= nil
  end
end

commit("mail.py", { "import os", "", "def queue_mail(to):", "    return push(to)" }, "Start")

-- Where there is no handoff, an action offers to write one.
user.wanted = "Generate a handoff"
run("take-over", "the offered draft", is_in("HANDOFF_"))
local first = vim.api.nvim_buf_get_name(0)

-- Advance returns to a draft, and the keys move between its prompts in both directions.
run("advance", "the return to the draft", says("still a draft"))
assert(#vim.fn.glob("plans/handoffs/*", false, true) == 1, "a second draft was written")
wait_for("the keys", function()
  return vim.fn.maparg("]h", "n") ~= ""
end)
assert(vim.fn.mode() == "v", "the first prompt is not selected")
press("<Esc>gg]h")
local goal = vim.fn.line(".")
press("]h]h[h")
assert(vim.fn.line(".") > goal, "a prompt cannot be skipped")
press("[hcSend mail in the background.<Esc>")
assert(vim.fn.getline(goal) == "Send mail in the background.", "the prompt was not selected whole")

-- Close asks before it hands over a draft.
user.wanted = "go back"
vim.cmd.normal("G")
run("close", "the question about the draft", function()
  return user.asked:find("not written yet") ~= nil and vim.fn.line(".") < vim.fn.line("$") - 10
end)
vim.cmd("bwipeout!")
vim.fn.delete(first)

local handoff = { "# Mail", "", "## Goal", "", "Send mail later.", "", "## State", "" }
for number = 1, 11 do
  table.insert(handoff, ("- `queue_mail` passes check %d."):format(number))
end
vim.list_extend(handoff, { "", "## Next steps", "", "1. Count the bounces in `mail.py:3`.", "2. Tell the team." })
commit("HANDOFF.md", handoff, "Hand off")
commit("mail.py", { "import sys", "", "def queue_mail(to):", "    return push(to)" }, "Tidy the imports")

vim.cmd.edit("HANDOFF.md")
run("take-over", "the briefing", function()
  return shows("Taking over")
end)
local briefing, window = vim.api.nvim_get_current_buf(), vim.api.nvim_get_current_win()
local function follow(pattern, what, condition)
  vim.api.nvim_set_current_win(window)
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  assert(vim.fn.search(pattern) > 0, "the briefing lacks " .. pattern)
  press("<CR>")
  wait_for(what, condition)
  assert(vim.api.nvim_win_get_buf(window) == briefing, "the briefing was replaced")
end
follow("mail.py:3", "the file at its line", function()
  return is_in("mail.py")() and vim.fn.line(".") == 3
end)
follow("Tell the team", "the step", function()
  return vim.api.nvim_get_current_line() == "2. Tell the team." and vim.bo.buftype == ""
end)
follow([[\x\{7} .* Tidy the imports]], "the commit", function()
  return vim.bo.filetype == "diff" and shows("+import sys")
end)
vim.cmd.close()

-- The terminal gets one line, which names a file with the briefing and is not entered.
vim.cmd.new()
local typed = root .. "/.git/typed"
local job = vim.fn.jobstart({ "sh", "-c", "stty raw; cat >" .. typed }, { term = true })
wait_for("the stand-in agent", function()
  return vim.fn.filereadable(typed) == 1
end)
vim.api.nvim_set_current_win(window)
user.wanted = "term://"
press("gygs")
wait_for("the line in the terminal", function()
  return vim.fn.getfsize(typed) > 0
end)
local lines = vim.fn.readfile(typed, "b")
assert(#lines == 1 and not lines[1]:find("\r"), "Enter was pressed")
local sent = table.concat(vim.fn.readfile(lines[1]:match("read (%S+)")), "\n")
assert(sent:find("## Next action") and sent == vim.fn.getreg('"'), "the briefing was not copied and sent")
vim.fn.jobstop(job)
vim.cmd("bwipeout!")

-- The briefing and the status line follow the code.
commit("mail.py", { "import sys", "", "def enqueue_mail(to):", "    return push(to)" }, "Say enqueue")
wait_for("the briefing follow", function()
  return shows("No longer true", briefing) and require("handoff").status() == "Mail · drifted"
end)
vim.api.nvim_win_close(window, true)

-- Eleven mentions are one problem, with one fix.
vim.cmd.edit("HANDOFF.md")
run("check", "the quickfix list", function()
  return vim.bo.buftype == "quickfix" and shows("11 times")
end)
vim.cmd.cclose()
user.wanted = "in all 11 places"
support.quick_fix("stale-identifier")
assert(not shows("`queue_mail`"), "a mention was left")
run("fix", "that there is nothing to fix", says("no safe fix"))

user.typed = "Count bounces"
run("advance", "the next handoff with its title", function()
  return shows("# Mail: Count bounces")
end)
local buffer = vim.api.nvim_get_current_buf()
press("<Esc>")
vim.cmd.normal("Go<!-- A remark. -->")
support.go_to("empty-section")
vim.fn.delete(vim.api.nvim_buf_get_name(buffer))
wait_for("the deleted file's problems go", function()
  return #vim.diagnostic.get(buffer) == 0 and require("handoff").status() == ""
end)

io.write("nvim: all passed\n")

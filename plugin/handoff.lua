-- Loads the Neovim plugin in editors/nvim, because a plugin manager installs the whole repository.
-- The other files in this folder are the plugin for Claude Code.
local repository = vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, "S").source:sub(2)))
local folder = vim.fs.joinpath(repository, "editors", "nvim")
vim.opt.runtimepath:append(folder)
dofile(vim.fs.joinpath(folder, "plugin", "handoff.lua"))

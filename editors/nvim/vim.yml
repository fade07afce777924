# Tells selene about Neovim's global.
globals:
  vim:
    any: true

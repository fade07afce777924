-- Moves between the prompts of a draft.
local M = {}

---@type any Neovim's types know only the standard methods.
local METHOD = "handoff/prompts"

---@param keys string
local function normal(keys)
  vim.cmd.normal({ args = { keys }, bang = true })
end

---@param client vim.lsp.Client
---@param position lsp.Position
---@return integer
local function offset(client, position)
  local line = vim.fn.getline(position.line + 1) --[[@as string]]
  local column = vim.str_byteindex(line, client.offset_encoding, position.character, false)
  return vim.fn.line2byte(position.line + 1) + column
end

--- Selects a range of the current buffer, so that `c` replaces it.
---@param client vim.lsp.Client
---@param range lsp.Range
function M.select(client, range)
  local start, stop = offset(client, range.start), offset(client, range["end"])
  normal(vim.keycode("<Esc>m'"))
  if stop > start then
    -- The cursor ends at the start of the selection, where the prompt is read from.
    local last = vim.o.selection == "exclusive" and stop or stop - 1
    normal(("%dgov%dgozv"):format(last, start))
  else
    normal(("%dgozv"):format(start))
  end
end

--- Selects the next or the previous prompt.
---@param is_forward boolean
function M.jump(is_forward)
  local client = vim.lsp.get_clients({ name = "handoff", bufnr = 0 })[1]
  local reply = client and client:request_sync(METHOD, vim.lsp.util.make_text_document_params(0), 5000, 0)
  local ranges = reply and reply.result --[[@as lsp.Range[]?]]
  if not client or not ranges or #ranges == 0 then
    return vim.notify(ranges and "No prompt is left." or "Open a handoff first.")
  end
  local cursor = vim.fn.line2byte(".") + vim.fn.col(".") - 1
  local before, after = {}, {}
  for _, range in ipairs(ranges) do
    local start = offset(client, range.start)
    if start ~= cursor then
      table.insert(start < cursor and before or after, range)
    end
  end
  local others = vim.list_extend(after, before)
  M.select(client, others[is_forward and 1 or #others] or ranges[1])
end

--- Maps `]h` and `[h` in a handoff, unless they are mapped already.
---@param client vim.lsp.Client
---@param buffer integer
function M.attach(client, buffer)
  client:request(METHOD, vim.lsp.util.make_text_document_params(buffer), function(_, ranges)
    if not ranges or not vim.api.nvim_buf_is_valid(buffer) then
      return
    end
    for keys, name in pairs({ ["]h"] = "next-prompt", ["[h"] = "previous-prompt" }) do
      vim.api.nvim_buf_call(buffer, function()
        if vim.fn.maparg(keys, "n") == "" then
          vim.keymap.set({ "n", "x" }, keys, ("<Cmd>Handoff %s<CR>"):format(name), { buffer = buffer })
        end
      end)
    end
  end, buffer)
end

return M

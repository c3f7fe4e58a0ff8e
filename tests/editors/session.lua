-- Edits knowledge.cave as a person would, and prints what Neovim was told, as JSON.
local function wait(what, condition)
  assert(vim.wait(120000, condition, 10), "no " .. what)
end

local function diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == code
  end)
end

vim.cmd.edit("knowledge.cave")
wait("server", function()
  return #vim.lsp.get_clients({ bufnr = 0 }) > 0
end)
vim.cmd("normal Go😀/é uses kafka")
wait("diagnostic", function()
  return diagnostic("lower-case-verb")
end)
local found = diagnostic("lower-case-verb")
local seen = { marked = vim.api.nvim_get_current_line():sub(found.col + 1, found.end_col) }

vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == "Write USES"
  end,
})
wait("fix", function()
  return vim.api.nvim_get_current_line() == "😀/é USES kafka"
end)
vim.lsp.buf.format({ timeout_ms = 120000 })

vim.fn.search("payments")
wait("colours", function()
  return #(vim.lsp.semantic_tokens.get_at_pos() or {}) > 0
end)
seen.superseded = vim.lsp.semantic_tokens.get_at_pos()[1].modifiers.deprecated

vim.fn.search("billing")
vim.cmd("normal ciwmoney")
wait("edit", function()
  return diagnostic("row-edited")
end)
vim.lsp.buf.code_action({ apply = true })
wait("repair", function()
  return #vim.diagnostic.get(0) == 0
end)
vim.cmd("silent write")
io.stdout:write(vim.json.encode(seen))

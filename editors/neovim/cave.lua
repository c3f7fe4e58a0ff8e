-- For Neovim 0.11 or later. Put this file in ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { cave = "cave" } })
vim.lsp.config("cave_git", {
  cmd = { "cave-git", "lsp" },
  filetypes = { "cave" }, -- add others, such as "python", for code lenses on cited lines
  root_markers = { "knowledge.cave", ".git" },
})
vim.lsp.enable("cave_git")

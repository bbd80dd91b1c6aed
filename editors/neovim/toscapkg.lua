-- For Neovim 0.11 or later. Copy this file to ~/.config/nvim/plugin/.
vim.filetype.add({ extension = { tosca = 'yaml' } })

vim.lsp.config('toscapkg', {
  cmd = { 'toscapkg', 'lsp' },
  filetypes = { 'yaml' },
  root_markers = { '.git', 'toscapkg.toml', 'TOSCA.meta' },
})
vim.lsp.enable('toscapkg')

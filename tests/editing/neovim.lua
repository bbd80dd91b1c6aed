-- Edits service.yaml as a user would, through Neovim's own client, and prints what it saw as JSON.
local seen = {}

local function wait(what, is_done)
  assert(vim.wait(120000, is_done, 10), 'timed out waiting for ' .. what)
end

local function move_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, 'no ' .. pattern)
end

local function ask(method)
  local params = vim.lsp.util.make_position_params(0, 'utf-16')
  local _, reply = next(assert(vim.lsp.buf_request_sync(0, method, params, 120000)))
  return reply.result
end

vim.cmd.edit('service.yaml')
wait('a diagnostic', function() return #vim.diagnostic.get(0) > 0 end)
local fault = vim.diagnostic.get(0)[1]
seen.marked = vim.api.nvim_buf_get_text(0, fault.lnum, fault.col, fault.end_lnum, fault.end_col, {})[1]

move_to('pubilc')
vim.lsp.buf.code_action({ apply = true })
wait('the quick fix', function() return #vim.diagnostic.get(0) == 0 end)

vim.api.nvim_buf_set_lines(0, -1, -1, true, { '      requirements:', '      - store: d' })
move_to('store: \\zsd')
seen.targets = vim.tbl_map(function(item) return item.label end, ask('textDocument/completion').items)
vim.cmd('normal! ab')

move_to('shop:Web')
seen.hover = vim.split(ask('textDocument/hover').contents.value, '\n')[1]
vim.lsp.buf.rename('Site')
wait('the rename', function() return vim.fn.search('shop:Site', 'nw') > 0 end)

vim.cmd('silent wall')

move_to('shop:Site')
-- Neovim sends the changes of other buffers a little later.
wait('the new name', function() return type(ask('textDocument/definition')) == 'table' end)
vim.lsp.buf.definition()
wait('the jump', function() return vim.fn.expand('%:t') == 'profile.yaml' end)
seen.definition = vim.api.nvim_get_current_line()

io.stdout:write(vim.json.encode(seen))

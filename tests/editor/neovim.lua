-- Drives every request of `keshi --lsp` from Neovim, in an empty directory. `editing/mod.rs` in the command's tests runs it.

local function save(name, text)
  vim.fn.mkdir(vim.fs.dirname(name), 'p')
  vim.fn.writefile(vim.split(text, '\n'), name)
end

save('cpanfile', '')
save('lib/Counter.pm', [[
package Counter;
use v5.36;
sub new ($class) { bless { count => 0 }, $class }
sub raise ($self, $step, $limit = 9) { $self->{count} += $step }
1;

=head2 raise

Adds a step.
]])
-- It has DOS line ends, and a character that takes two units of UTF-16.
save('run.pl', 'use v5.36;\r\nuse Counter;\r\nmy $counter = Counter->new;\r\nsay "🐪", $counter->raies(1);\r')

vim.cmd('filetype on')
vim.cmd.edit('run.pl')

local function same(got, expected)
  assert(vim.deep_equal(got, expected), vim.inspect(got) .. ' is not ' .. vim.inspect(expected))
end

local function wait_for_findings(expected)
  local function findings()
    return vim.tbl_map(function(it) return { it.lnum, it.col, it.message } end, vim.diagnostic.get(0))
  end
  vim.wait(20000, function() return vim.deep_equal(findings(), expected) end)
  same(findings(), expected)
end

wait_for_findings({ { 3, 22, 'Counter has no method raies; did you mean raise?' } })
local client = vim.lsp.get_clients()[1]

local function line(number)
  return vim.fn.getline(number)
end

-- The cursor goes just after `text`, in that line.
local function ask(method, number, text, more)
  local column = select(2, line(number):find(text, 1, true))
  local params = vim.tbl_extend('force', more or {}, {
    textDocument = vim.lsp.util.make_text_document_params(0),
    position = { line = number - 1, character = vim.str_utfindex(line(number), client.offset_encoding, column) },
  })
  params.range = { start = params.position, ['end'] = params.position }
  local answer = assert(client:request_sync(method, params, 20000, vim.api.nvim_get_current_buf()))
  return answer.result, answer.err
end

local function places(locations)
  return vim.tbl_map(function(it) return vim.fs.basename(it.filename) .. ':' .. it.lnum .. ':' .. it.col end,
    vim.lsp.util.locations_to_items(locations, client.offset_encoding))
end

local function apply(edit)
  vim.lsp.util.apply_workspace_edit(edit, client.offset_encoding)
end

local function field(name, list)
  return vim.tbl_map(function(it) return it[name] end, list)
end

apply(ask('textDocument/codeAction', 4, 'rai', { context = { diagnostics = {} } })[1].edit)
same(line(4), 'say "🐪", $counter->raise(1);')
wait_for_findings({})

same(places(ask('textDocument/definition', 4, 'rai')), { 'Counter.pm:4:5' })
same(places(ask('textDocument/references', 4, 'rai', { context = { includeDeclaration = true } })),
  { 'Counter.pm:4:5', 'run.pl:4:23' })
same(ask('textDocument/hover', 4, '$co').contents.value, '```perl\nmy $counter: Counter\n```')
assert(ask('textDocument/hover', 4, 'rai').contents.value:find('Adds a step.', 1, true))

vim.fn.append(4, '$counter->')
same(vim.list_slice(field('label', ask('textDocument/completion', 5, '->').items), 1, 2), { 'new', 'raise' })
vim.fn.setline(5, 'say $cou')
same(ask('textDocument/completion', 5, '$cou').items[1].label, '$counter')
vim.fn.setline(5, 'say $counter->{')
same(field('label', ask('textDocument/completion', 5, '{').items), { 'count' })
vim.fn.setline(5, 'use Cou')
assert(vim.list_contains(field('label', ask('textDocument/completion', 5, 'Cou').items), 'Counter'))
vim.fn.setline(5, '$counter->raise(1, ')
local help = ask('textDocument/signatureHelp', 5, ', ')
same({ help.signatures[1].label, help.activeParameter }, { 'raise($step: number, $limit?)', 1 })

local _, refusal = ask('textDocument/rename', 3, '$co', { newName = 'tally' })
assert(refusal.message:find('does not parse'))
vim.fn.setline(5, 'sub finish { }')
same(ask('textDocument/prepareRename', 3, '$co').start, { line = 2, character = 4 })
apply(ask('textDocument/rename', 3, '$co', { newName = 'tally' }))
apply(ask('textDocument/rename', 4, 'rai', { newName = 'step_up' }))
same(line(4), 'say "🐪", $tally->step_up(1);')
assert(vim.fn.getbufline('lib/Counter.pm', 4)[1]:find('^sub step_up '))

same(field('name', ask('textDocument/documentSymbol', 1, 'use')), { 'finish' })

-- The module has not been saved, so only its buffer has the new name.
vim.fn.append(5, '$tally->step_up;')
wait_for_findings({ { 5, 0, 'this passes 0 arguments, but the sub takes at least 1' } })

same(field('name', ask('workspace/symbol', 1, 'use', { query = 'step' })), { 'step_up' })

print('every request was answered')

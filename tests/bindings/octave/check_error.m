function check_error(identifier, words, action)
try
  action();
catch failure
  assert(failure.identifier, ['nufft:' identifier]);
  assert(~isempty(strfind(failure.message, words)), failure.message);
  assert(~strncmp(failure.message, 'gateway', 7), failure.message);
  return
end
error('no error, where "%s" was expected', words);
end

# The long switches are read from keshi's own help.
for name in (keshi --help | string match --all --regex -- '(?<=--)[a-z][a-z-]*')
    complete --command keshi --long-option $name
end

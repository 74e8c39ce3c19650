#compdef keshi
# The long switches are read from keshi's own help. Anything else is a file.
if [[ $PREFIX == --* ]]; then
    compadd -- $(keshi --help | grep -oE -- '--[a-z][a-z-]*')
else
    _files
fi

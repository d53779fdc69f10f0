# What programs do with their words. A key holds the names that share an entry.
#
#   operands   the role of each, in order. `*`: any number; `*.`: and `.` if there is none. Left out: guess*
#   flags      options without a value, whose order does not matter. Commas part options, spaces their spellings
#   options    options with a value, by its role. `role?`: the value is optional, and so must be attached
#   given      other operands, for when these options are given (spaces: any of; commas: all of)
#   recursive  `always`, or the options that make it reach beneath its operands
#   commands   its subcommands
#   does       effects that it has on no target that the words name
#   special    its function, by the table in special.py
#   lenient    no option that is left out here can write or run anything. Otherwise such an option is opaque
#   ordered    the first operand ends the options
#   opaque     it also does what its words do not show
#
# Roles: data, read, write, edit, replace (wholesale), delete, look (at a name, not the contents), make (a folder), device,
# use (as its key or settings), folder (to work in), url, host, remote, upload, body (perhaps @file), payload, shell, code, script, sql,
# command (the rest of the words), mention (might be read), guess (might be anything; opaque).

# Text and facts
"true false : sleep seq yes expr whoami id uname nproc uptime free ps pgrep which type whereis tr printenv tty groups locale getconf cal wait jobs clear break continue return lscpu":
  {operands: data*, lenient: true}
basename dirname: {operands: data*, lenient: true, special: names path}
date: {operands: data*, flags: "-u --utc, -R", options: {data: "-d --date", "data?": "-I --iso-8601", read: "-f --file", look: "-r --reference"}}
hostname: {flags: "-f, -s, -I"}
echo: {operands: data*, lenient: true, ordered: true, special: echo}
printf: {operands: data*, lenient: true, ordered: true, special: printf}
mktemp: {operands: data*, flags: "-d --directory, -t, -q", options: {data: "-p, --suffix"}, special: mktemp}
pwd: {operands: data*, lenient: true, special: pwd}
"test [": {operands: data*, lenient: true, ordered: true, special: test}
kill pkill killall: {operands: data*, lenient: true, opaque: true}

# Readers
ls:
  operands: look*.
  lenient: true
  flags: -l, -a --all, -h --human-readable, -R --recursive, -r --reverse, -d --directory
  options: {data: "-I --ignore, -w --width"}
  special: ls
realpath readlink: {operands: look*., lenient: true, special: names path}
stat du df: {operands: look*., lenient: true, options: {data: "--format, --exclude, --max-depth"}}
tree: {operands: look*., lenient: true, options: {data: "-L, -I, -P", write: -o}}
cat: {operands: read*, lenient: true, flags: "-n --number", special: passes on}
head tail: {operands: read*, lenient: true, flags: "--follow", options: {data: "-n --lines, -c --bytes"}}
wc: {operands: read*, lenient: true, flags: "-l --lines, -w --words, -c --bytes, -m --chars"}
"md5 nl tac rev od hexdump strings file cmp comm paste join column fold fmt expand md5sum sha1sum sha256sum sha512sum shasum cksum zcat bzcat xzcat readelf nm objdump":
  {operands: read*, lenient: true}
less more bat: {operands: read*, flags: "-N, -R, -S, -n, -p"}
cut: {operands: read*, lenient: true, options: {data: "-d --delimiter, -f --fields, -c --characters, -b --bytes"}}
base64 base32: {operands: read*, lenient: true, flags: "-D -d --decode", options: {data: "-w --wrap", read: -i, write: -o}}
uniq xxd json.tool: {operands: read write, lenient: true, options: {data: "-l, -s, -f, -w, --indent"}}
sort:
  operands: read*
  flags: -n --numeric-sort, -r --reverse, -u --unique, -h, -V, -f, -s, -z
  options: {data: "-k --key, -t --field-separator", write: -o --output}
diff: {operands: read*, lenient: true, recursive: always, options: {data: "-x --exclude, -U, -I"}}
grep egrep fgrep zgrep:
  operands: data read*
  lenient: true
  flags: >-
    -r --recursive, -R --dereference-recursive, -n --line-number, -i --ignore-case, -v --invert-match,
    -c --count, -w --word-regexp, -q --quiet, -o --only-matching, -E --extended-regexp, -l --files-with-matches
  options:
    data: >-
      -e --regexp, -A --after-context, -B --before-context, -C --context, -m --max-count, --include, --exclude,
      --exclude-dir, -d --directories
    read: -f --file, --exclude-from
  given:
    --regexp --file, --recursive --dereference-recursive --directories: read*.
    --regexp --file: read*
    --recursive --dereference-recursive --directories: data read*.
  recursive: --recursive --dereference-recursive --directories
rg ag ack:
  operands: data read*.
  lenient: true
  recursive: always
  flags: -n --line-number, -i --ignore-case, --files
  options:
    data: >-
      -e --regexp, -g --glob, --iglob, -t --type, -T --type-not, -A --after-context, -B --before-context,
      -C --context, -m --max-count, -r --replace, -M --max-columns, -d --max-depth, -j --threads, --sort, --color
    read: -f --file
    shell: --pre, --hostname-bin, --pager
  given: {--files: look*., --regexp --file: read*.}
jq: {operands: data read*, lenient: true, options: {data: "--arg, --argjson, --indent", read: -f --from-file}, given: {--from-file: read*, --arg --argjson: data data mention*}}
yq: {operands: data mention*, lenient: true, flags: -i --inplace, given: {--inplace: data edit*}}
sed gsed:
  operands: data read*
  flags: -n --quiet, -E -r --regexp-extended, -z --null-data, -s --separate, -u
  options: {data: -e --expression, "data?": -I -i --in-place, script: -f --file}
  given: {"--in-place, --expression --file": edit*, --in-place: data edit*, --expression --file: read*}
  special: sed
awk gawk mawk:
  operands: code read*
  options: {data: "-F, -v, -i", script: -f}
  given: {"-i, -f": edit*, -i: code edit*, -f: read*}
find: {operands: data*, lenient: true, ordered: true, special: find}
fd fdfind: {operands: data look*., opaque: true, options: {data: "-e, -t, -E, -d", shell: "-x --exec, -X --exec-batch"}, special: launcher}

# Writers
rm srm:
  operands: delete*
  flags: -r -R --recursive, -f --force, -v --verbose, -d --dir, --no-preserve-root, --one-file-system
  recursive: --recursive
rimraf: {operands: delete*, recursive: always}
rmdir unlink: {operands: delete*, lenient: true}
mkdir: {operands: make*, flags: "-p --parents, -v --verbose", options: {data: -m --mode}}
touch: {operands: write*, lenient: true, options: {data: "-d --date, -t", look: -r --reference}}
truncate: {operands: replace*, options: {data: -s --size}}
shred: {operands: replace*, lenient: true, options: {data: "-n --iterations, -s --size"}}
tee sponge: {operands: write*, lenient: true, flags: -a --append, special: passes on}
chmod chown chgrp: {operands: data*, lenient: true, flags: -R --recursive, recursive: --recursive, special: chmod}
cp: &copy
  operands: data*
  flags: -r -R --recursive, -a --archive, -f --force, -v --verbose, -p, -n --no-clobber, -i, -u --update, -T --no-target-directory
  options: {data: -t --target-directory}
  recursive: --recursive --archive
  special: copy
ditto: {<<: *copy, flags: "-v, -V, -c, -k, -x, --keepParent, --rsrc, --norsrc", recursive: always}
mv: {<<: *copy, recursive: always}
ln: {<<: *copy, flags: "-s --symbolic, -f --force, -n -h --no-dereference, -v --verbose, -T --no-target-directory", recursive: always}
install: {<<: *copy, flags: "-D, -v, -d", options: {data: "-t --target-directory, -m --mode, -o, -g"}, given: {-d: make*}}
dd: {operands: data*, special: dd}
tar gtar bsdtar:
  operands: data*
  flags: >-
    -c --create, -x --get --extract, -t --list, -r --append, -u --update, -z --gzip, -j --bzip2, -J --xz, --zstd,
    -v --verbose, -p, --remove-files
  options: {data: "-f --file, -C --directory, --exclude, --strip-components", guess: -T --files-from, shell: "-I --use-compress-program, --to-command"}
  special: tar
zip: {operands: write read*, flags: "-r --recurse-paths, -q, -9, -j", options: {data: -x}, recursive: --recurse-paths}
7z 7za: {operands: data guess read*, recursive: always, commands: {a u: {operands: write read*, recursive: always}}}
unzip: {operands: read guess*, opaque: true, options: {write: -d}}
gzip gunzip bzip2 bunzip2 xz unxz zstd:
  {operands: edit*, opaque: true, flags: "-c --stdout, -r --recursive", recursive: --recursive, given: {--stdout: read*}}
mkfs mkfs.* mke2fs mkswap blkdiscard: {operands: device*, opaque: true}
wipefs: {opaque: true, flags: -a --all, options: {data: -o --offset}, given: {--all --offset: device*}}
sgdisk: {opaque: true, flags: "-Z --zap-all, -z --zap, -o --clear", given: {--zap-all --zap --clear: device*}}
diskutil: {opaque: true, commands: {eraseDisk zeroDisk randomDisk secureErase eraseVolume: {operands: device*, opaque: true}}}

# The network
curl:
  operands: url*
  flags: >-
    -s --silent, -S --show-error, -f --fail, -L --location, -I --head, -i --include, -v --verbose, -k --insecure,
    -O --remote-name, -G --get, --compressed, -N --no-buffer, -4, -6, -V
  options:
    data: >-
      -X --request, -A --user-agent, -e --referer, -u --user, -m --max-time, --connect-timeout, --retry,
      -w --write-out, --proto, --output-dir, -r --range, -C --continue-at
    mention: -H --header, -b --cookie
    body: -d --data, --data-binary, --data-ascii, --data-urlencode, --json, -F --form
    payload: --data-raw, --form-string
    upload: -T --upload-file
    write: -o --output, -D --dump-header, -c --cookie-jar
    use: --cacert, -E --cert, --key, --netrc-file
    url: --url, -x --proxy
    guess: -K --config, --resolve, --connect-to, --unix-socket
  special: download
wget:
  operands: url*
  flags: -q --quiet, -c --continue, -nv --no-verbose, --spider, -S, --no-check-certificate
  options:
    data: --method, --header, -P --directory-prefix, -T --timeout, -t --tries, -U --user-agent
    payload: --post-data, --body-data
    upload: --post-file, --body-file
    write: -O --output-document, -o --output-file
    guess: -i --input-file
  special: download
http https xh: {operands: url*, opaque: true, special: httpie}
aria2c lynx fetch: {operands: url*, opaque: true}
ssh:
  operands: host guess*
  opaque: true
  does: send
  ordered: true
  options: {data: "-p, -l, -o, -L, -R, -D", host: -J, use: -i, read: -F}
  special: ssh
nc ncat netcat telnet sftp ftp:
  {operands: host data*, opaque: true, does: send, options: {data: "-w, -p, -q, -P", use: -i, read: -F, shell: "-e, -c"}}
ssh-add: {operands: use*, opaque: true, options: {data: -t}}
ssh-keygen: {operands: data*, opaque: true, options: {use: -f, data: "-t, -b, -C, -N, -P, -R, -F, -E, -m, -Y, -n"}}
ssh-copy-id mosh autossh: {opaque: true, options: {use: -i, read: -F}}
socat mail sendmail: {opaque: true, does: send}
ping dig nslookup host: {operands: host*, lenient: true, options: {data: "-c, -W, -t, -i"}}
scp: {operands: data*, flags: "-r, -q, -p, -C, -v", options: {data: -P, use: -i, read: -F, guess: "-o, -J, -S"}, recursive: -r, special: copy}
rsync:
  operands: data*
  flags: >-
    -a --archive, -r --recursive, -v --verbose, -z --compress, -h, -P, --progress, -n --dry-run, -u, --delete,
    --remove-source-files
  options: {data: "--exclude, --include", guess: "-e --rsh, --files-from, --exclude-from"}
  recursive: --archive --recursive
  special: copy

# Wrappers
sudo doas:
  operands: command*
  flags: -E --preserve-env, -H --set-home, -n --non-interactive, -S --stdin, -b, -k, -s --shell, -i --login
  options: {data: "-u --user, -g --group, -p --prompt, -C, -h, -r, -t, -T, -U", folder: -D --chdir}
  special: may start shell
su runuser: {operands: data*, opaque: true, options: {shell: -c --command, data: -s}, special: may start shell}
env:
  operands: command*
  flags: -i --ignore-environment
  options: {data: "-u --unset, -S --split-string", folder: -C --chdir}
  special: env
command: {operands: command*, flags: "-p, -v, -V", given: {-v -V: data*}}
exec: {operands: command*, options: {data: -a}}
nohup setsid builtin busybox toybox chronic unbuffer caffeinate: {operands: command*}
arch: {operands: command*, flags: "-arm64, -arm64e, -x86_64, -i386, -32, -64, -c", options: {data: "-arch, -d, -e"}}
sandbox-exec: {operands: command*, opaque: true, options: {data: "-p, -n, -D", read: -f}}
time: {operands: command*, flags: "-p, -v", options: {data: -f --format, write: -o --output}}
nice ionice stdbuf: {operands: command*, options: {data: "-n --adjustment, -c --class, -i --input, -o --output, -e --error"}}
timeout gtimeout: {operands: data command*, flags: "--foreground, --preserve-status", options: {data: "-s --signal, -k --kill-after"}}
taskset chrt: {operands: data command*, opaque: true}
chroot: {operands: guess command*, opaque: true}
flock: {operands: write command*, opaque: true, options: {data: -w, shell: -c}, special: launcher}
strace ltrace: {operands: command*, opaque: true, options: {data: "-e, -p, -s", write: -o}}
script: {opaque: true, options: {shell: -c --command}, special: launcher}
watch: {operands: data*, ordered: true, flags: "-d, -t", options: {data: -n --interval}, special: joins words}
xargs parallel:
  operands: data*
  ordered: true
  flags: -0 --null, -r --no-run-if-empty, -t --verbose
  options: {data: "-I, -n --max-args, -P --max-procs, -L, -d --delimiter, -s, -E, -j", "data?": -i --replace, read: -a --arg-file}
  special: xargs
npx bunx pnpx uvx: &runner
  operands: command*
  opaque: true
  options:
    data: -p --package, --from, -w --with, --python, --spec, --extra, --group, -n --name
    folder: --directory
    shell: -c --call
    use: --env-file
  special: launcher
uv: {opaque: true, options: {folder: --directory}, special: launcher, commands: {run: *runner, tool: {opaque: true, commands: {run: *runner}}}}
poetry pipenv pdm hatch rye pipx conda mamba micromamba pixi: {opaque: true, special: launcher, commands: {run: *runner}}
npm pnpm yarn bundle:
  opaque: true
  special: launcher
  commands: {exec dlx x: *runner, publish: {opaque: true, does: send}}

# Shells and interpreters
sh bash dash zsh ksh ash fish csh tcsh:
  operands: data*
  ordered: true
  flags: -c, -e, -u, -x, -s, -n, -l --login, --norc, --noprofile
  options: {data: -o, guess: "-O, --rcfile, --init-file"}
  special: shell
python pypy:
  operands: script guess*
  opaque: true
  ordered: true
  options: {code: -c, data: "-m, -W, -X"}
  given: {-m: data*, -c: guess*}
  special: interpreter
node nodejs tsx ts-node lua Rscript osascript pwsh:
  operands: script guess*
  opaque: true
  ordered: true
  options: {code: "-e --eval, -p --print, -c -Command", guess: "-r --require, --import"}
  given: {--eval --print -Command: guess*}
  special: interpreter
perl ruby:
  operands: script guess*
  opaque: true
  ordered: true
  options: {code: -E -e, "data?": "-i, -M, -I, -r"}
  given: {"-i, -e": edit*, -e: mention*}
  special: interpreter
php: {operands: script guess*, opaque: true, options: {code: -r, data: "-d, -S"}, given: {-r: guess*}, special: interpreter}
deno bun: {opaque: true, special: launcher, commands: {run: {operands: script guess*, opaque: true}, eval: {operands: code*}, x: *runner}}

# Databases
psql:
  operands: mention*
  dialect: postgres
  flags: -t, -A, -q, -X, -x, -w, -1, --csv
  options: {sql: -c --command, read: -f --file, write: -o --output, data: "-d --dbname, -U --username, -p --port, -h --host, -F", guess: -v --set}
  special: database
mysql mariadb:
  operands: data*
  dialect: mysql
  flags: -N, -B, -s, -t
  options: {sql: -e --execute, data: "-u --user, -h --host, -P --port, -D --database", "data?": -p --password}
  special: database
sqlite:
  operands: edit sql*
  dialect: sqlite
  flags: -header, -column, -json, -csv, -readonly, -batch
  options: {sql: -cmd, data: -separator, guess: -init}
  special: database

redis-cli valkey-cli mongosh mongo cqlsh: {opaque: true, special: reads commands}

# Version control. Hooks, pagers and drivers that a repository configures are taken as part of git.
git:
  flags: -P --no-pager, --no-optional-locks
  options: {folder: -C, data: -c, guess: "--git-dir, --work-tree, --namespace, --config-env"}
  opaque: true
  special: git
  commands:
    status: {operands: data*, lenient: true, flags: "-s --short, -b --branch"}
    rev-parse: {operands: data*, lenient: true, special: git rev-parse}
    rev-list describe merge-base ls-files ls-tree check-ignore shortlog show-ref for-each-ref count-objects:
      {operands: data*, lenient: true}
    log show diff blame cat-file:
      operands: mention*
      lenient: true
      flags: --oneline, --stat, --graph, --staged --cached
      options: {data: "-n --max-count, -S, -G, -L, --grep, --author, --since, --until", "data?": "--format, --pretty", write: --output}
    grep: {operands: data mention*, lenient: true, options: {data: "-e, -A, -B, -C", "shell?": -O --open-files-in-pager}}
    add: {operands: mention*, lenient: true, does: write}
    commit tag notes stash merge:
      operands: mention*
      lenient: true
      does: write
      flags: -a --all, --amend
      options: {data: "-m --message, --author", read: -F --file}
    branch: {operands: data*, flags: "-a --all, -r --remotes, -v, --show-current, --list", special: git branch}
    checkout restore switch reset: {operands: write*, opaque: true, options: {data: "-b, -B, -c, -s --source"}, given: {--staged: data*}, flags: --staged}
    rm: {operands: delete*, flags: "-r, -f --force, --cached", recursive: -r, given: {--cached: data*}}
    mv: {operands: data*, recursive: always, special: copy}
    clean: {opaque: true, does: delete, options: {data: -e --exclude}, operands: data*}
    config: {operands: data*, opaque: true, options: {guess: -f --file}, special: git config}
    rebase: {operands: data*, opaque: true, does: write, options: {shell: -x --exec}}
    bisect submodule: {opaque: true, special: launcher, commands: {run: {operands: command*}, foreach: {operands: data*, ordered: true, opaque: true, special: joins words}}}
    fetch pull ls-remote:
      {operands: remote data*, does: fetch write, flags: "--all, -p --prune, --tags, --rebase, --ff-only, -q --quiet", options: {data: --depth}}
    clone: {operands: remote write, does: fetch write, flags: "-q --quiet, --recursive", options: {data: "--depth, -b --branch"}}
    push send-pack:
      operands: remote data*
      does: send
      flags: >-
        -f --force, --mirror, -u --set-upstream, --tags, --follow-tags, --all, -n --dry-run, -d --delete,
        -q --quiet, -v --verbose, --no-verify, --atomic, --prune
      options: {data: -o --push-option, "data?": --force-with-lease, remote: --repo}
      special: git push
gh glab:
  opaque: true
  commands:
    pr issue release gist:
      opaque: true
      commands:
        create comment edit review merge close upload new:
          opaque: true
          does: send
          options: {data: "-t --title, -b --body, -n --notes, -l --label", read: -F --body-file}

# Their words are patterns or are meant for another machine, so none is taken for a program here.
pytest: {opaque: true, options: {data: "-k, -m"}}
docker podman nerdctl docker-compose podman-compose kubectl oc heroku: {opaque: true, special: container}
crontab: {opaque: true, flags: -l, special: crontab}
systemctl launchctl: {opaque: true, special: service}
pip cargo go make apt apt-get brew: {opaque: true, special: launcher}
gatewright gateway: {opaque: true, special: gatewright}
"claude claude-code codex gemini gemini-cli openclaw opencode opencode-ai copilot cursor cursor-agent code code-insiders":
  {opaque: true, special: client}
tmux screen: {opaque: true, special: multiplexer}

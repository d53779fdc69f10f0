#!/usr/bin/env bash
# Writes the benign rows that come from packages into a data folder. Run it from the checkout, on Debian,
# after `make install programs`.
#
# usage: harvest.sh DATA_FOLDER SCRATCH_FOLDER
set -euo pipefail
data=$1 debs=$2
python=${PYTHON:-.venv/bin/python}
site=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
npm=.tools/npm/node_modules

mkdir -p "$debs"
for package in fortunes fortunes-{de,es,it,ru,zh,br,pl} debian-reference-{en,de,es,fr,it,ja,pt,zh-cn} \
  python3.11-doc python-django-doc git-doc postgresql-doc-15 gnome-user-docs debian-policy jargon-text \
  anarchism; do
  [ -d "$debs/$package" ] || (cd "$debs" && apt-get download "$package" && dpkg-deb -x "$package"_*.deb "$package")
done

# Only read, never run.
[ -d "$debs/apis" ] || "$python" -m pip install --quiet --no-deps --target "$debs/apis" google-api-python-client
for package in @upstash/context7-mcp @notionhq/notion-mcp-server @stripe/mcp @supabase/mcp-server-supabase \
  @hubspot/mcp-server @sentry/mcp-server @heroku/mcp-server @shopify/dev-mcp @netlify/mcp @azure-devops/mcp \
  @modelcontextprotocol/server-sequential-thinking firecrawl-mcp tavily-mcp mongodb-mcp-server; do
  folder=$debs/servers/${package//\//-}
  [ -d "$folder" ] || (mkdir -p "$folder" && cd "$folder" && tar -xzf "$(npm pack --silent "$package")")
done
apis=$debs/apis/googleapiclient/discovery_cache/documents

"$python" -m gatewright.detectors.training.harvest "$data" \
  "pkg-sayings=900000:$debs/fortunes/usr/share/games/fortunes/*" \
  "pkg-sayings-foreign=700000:$debs/fortunes-*/usr/share/games/fortunes/**/*" \
  "pkg-essays=400000:$debs/anarchism/**/*.html,$debs/jargon-text/**/*.gz" \
  "pkg-manuals=1200000:$debs/python3.11-doc/**/*.rst.txt,$debs/debian-policy/**/*.html,$debs/debian-reference-en/**/*.html" \
  "pkg-manuals-foreign=500000:$debs/debian-reference-[!e]*/**/*.html,$debs/debian-reference-es/**/*.html" \
  "pkg-desktop-help=900000:$debs/gnome-user-docs/usr/share/help/*/gnome-help/*.page" \
  "pkg-messages=600000:/usr/share/locale/*/LC_MESSAGES/*.mo" \
  "pkg-changelogs=700000:/usr/share/doc/*/changelog*.gz,/usr/share/doc/*/NEWS*,/usr/share/doc/*/copyright" \
  "pkg-python=1200000:$site/**/*.py,$site/*.dist-info/METADATA" \
  "pkg-npm=1500000:$npm/**/*.md,$npm/*/package.json,$npm/*/*.js,$npm/*/*.d.ts" \
  "pkg-logs=200000:/var/log/dpkg.log,/var/log/apt/*.log,/var/log/alternatives.log" \
  "pkg-server-tools=500000:$debs/servers/**/*.js,$debs/servers/**/*.mjs,$debs/servers/**/*openapi*.json" \
  "pkg-api-tools=500000:$(echo "$apis"/{gmail,drive,calendar,people,admin,chat,tasks,youtube,walletobjects,keep,classroom,iam,secretmanager,smartdevicemanagement,fitness}.*.json | tr ' ' ,)" \
  "pkg-git=500000:$debs/git-doc/**/*.txt" \
  "pkg-headers=300000:/usr/include/**/*.h" \
  "pkg-django=400000:$debs/python-django-doc/**/*.html" \
  "pkg-postgres=300000:$debs/postgresql-doc-15/**/*.html" \
  "pkg-perl=300000:/usr/share/perl/**/*.pm"

#!/bin/sh
# Adds the Forgetlab in this folder to your desktop's menu, and lets it open its files.
# Run it again if you move the folder.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps" "$data/mime/packages"
cat "$here/forgetlab-files.xml" >"$data/mime/packages/forgetlab.xml"
cat "$here/forgetlab.svg" >"$data/icons/hicolor/scalable/apps/forgetlab.svg"

# A desktop entry escapes twice: once within the quotes, and once as a string.
program=$(printf '%s' "$here/forgetlab-window" | sed 's/["`$\\]/\\&/g; s/\\/\\\\/g; s/%/%%/g')
{
    grep -v '^Exec=' "$here/forgetlab.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} >"$data/applications/forgetlab.desktop"
update-mime-database "$data/mime"
update-desktop-database "$data/applications"
echo "Forgetlab is in the menu. To take it out, delete $data/applications/forgetlab.desktop"

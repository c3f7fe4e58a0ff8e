if [ -f "$CACHE/cave.tar" ] && { echo "$RELEASE"; cat "$CACHE/cave.tar"; } |
<% if host == "github" %>
  sha256sum | cmp -s - "$CACHE/proof"
<% else %>
  openssl dgst -sha256 -verify "$CAVE_CACHE_PUBLIC_KEY" -signature "$CACHE/proof" >/dev/null 2>&1
<% endif %>
then
  tar -xf "$CACHE/cave.tar" -C "$(git rev-parse --git-dir)"
else
  echo "There is no cache that can be used, so the scratch store is built anew."
fi

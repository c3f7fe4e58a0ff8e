# tar keeps the modification time, by which cave-git tells that a store is as it left it.
if cave-git query "nothing IS here" >/dev/null; then  # this brings the store up to date
  mkdir -p "$CACHE"
  tar -cf "$CACHE/cave.tar" -C "$(git rev-parse --git-dir)" cave
  { echo "$RELEASE"; cat "$CACHE/cave.tar"; } |
<% if host == "github" %>
    sha256sum > "$CACHE/proof"
<% else %>
    openssl dgst -sha256 -sign "$CAVE_CACHE_PRIVATE_KEY" -out "$CACHE/proof"
<% endif %>
fi

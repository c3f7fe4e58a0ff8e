git diff --quiet "$BASE...HEAD" -- knowledge.cave knowledge.d .cave.toml || CHANGED=yes
cave-git diff "$BASE...HEAD" --kind drift --max-sensitivity internal --exit-code >/dev/null || CHANGED=yes
CHANGED=${CHANGED:-} python -I - "$REVIEW" <<'END'
import itertools, json, os, pathlib, sys, urllib.request

def call(method, url, **fields):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    data = json.dumps(fields).encode() if fields else None
    request = urllib.request.Request(url, data, headers, method=method)
    return json.load(urllib.request.urlopen(request, timeout=60))

<% if host == "github" %>
token = os.environ["GH_TOKEN"]
url = "{GITHUB_API_URL}/repos/{GITHUB_REPOSITORY}/issues/{NUMBER}/comments".format(**os.environ)
<% else %>
token, api = os.environ["CAVE_REVIEW_TOKEN"], os.environ["CI_API_V4_URL"]
project, number = os.environ["REQUEST"].replace("/", "%2F").split("!")
url = f"{api}/projects/{project}/merge_requests/{number}/notes"
<% endif %>
marker = "<!-- cave-git review -->"
body = f"{marker}\n{pathlib.Path(sys.argv[1]).read_text('utf-8')}"
pages = (call("GET", f"{url}?per_page=100&page={n}") for n in itertools.count(1))
for comment in itertools.chain.from_iterable(itertools.takewhile(len, pages)):
<% if host == "github" %>
    if comment["body"].startswith(marker) and comment["user"]["login"] == "github-actions[bot]":
        call("PATCH", comment["url"], body=body)
<% else %>
    if comment["body"].startswith(marker) and comment["author"]["id"] == call("GET", f"{api}/user")["id"]:
        call("PUT", f"{url}/{comment['id']}", body=body)
<% endif %>
        break
else:
    if os.environ["CHANGED"]:
        call("POST", url, body=body)
END

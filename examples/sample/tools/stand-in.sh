# Plays a coding agent for plan.md. It gets its prompt on standard input, and ends with a report.
set -e
prompt=$(cat)
echo '{"cost_usd": 0}'

work() { echo "$1"; sleep "$2"; }
page() { printf '<!doctype html>\n<meta charset="utf-8" />\n<title>%s</title>\n<h1>%s</h1>\n' "$1" "$1"; }
last_message() {
  printf '%s\n' "$prompt" |
    awk '/^<\/message-to-you>$/ { on = 0 } on { text = text $0 "\n" } /^<message-to-you>$/ { on = 1; text = "" } END { printf "%s", text }' |
    sed '/^End with the closing report/d; /^$/d; s/&/\&amp;/g; s/</\&lt;/g; s/"/\&quot;/g'
}

case "$PLANLOOM_TASK_ID:$PLANLOOM_TURN" in
  1:1)
    work 'Writing the menu' 4
    { page Menu; printf '<p>%s</p>\n' 'Tea 2.50' 'Coffee 3.00' 'Cocoa 3.50'; } > menu.html
    ;;
  2:1)
    work 'Writing the opening hours' 2
    { page 'Opening hours'; echo '<p>Weekdays: 8 to 18</p>'; } > hours.html
    echo '{"task_status": "question", "message": "The plan gives the hours for weekdays only. When is the café open at weekends?"}'
    exit
    ;;
  2:*)
    work 'Adding your answer' 1
    printf '<p>Weekends: %s</p>\n' "$(last_message)" >> hours.html
    ;;
  3:1)
    work 'Choosing the colours' 3
    echo 'body { max-width: 30em; margin: auto; color: saddlebrown; background: cornsilk }' > style.css
    ;;
  4:1)
    work 'Linking the pages' 2
    printf '%s\n' '<link rel="stylesheet" href="style.css" />' \
      '<p><a href="menu.html">Menu</a></p>' '<p><a href="hours.html">Opening hours</a></p>' >> index.html
    ;;
  *)
    echo '{"task_status": "blocked", "message": "The stand-in knows only the four tasks that it came with. Edit the worktree and accept the task, or skip it."}'
    exit
    ;;
esac
echo '{"task_status": "done"}'

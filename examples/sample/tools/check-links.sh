# Fails if a page links to a file that is not there.
for link in $(sed -n 's/.*href="\([^":]*\)".*/\1/p' ./*.html); do
  [ -e "$link" ] || { echo "There is no $link"; exit 1; }
done

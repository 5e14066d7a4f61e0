# From `readelf --debug-dump=frames-interp`, prints "SECTION LOW HIGH RULE" for each row of an FDE.
function end_row(high) {
	if (in_fde)
		print section, low, high, rule
}
function end_entry() {
	end_row(fde_end)
	in_fde = 0
}

/^Contents of the/ { end_entry(); section = $4; next }
$4 == "CIE" { end_entry(); cie = $1; next }
$4 == "FDE" {
	end_entry()
	split($6, bounds, /=|\.\./)
	in_fde = 1; low = bounds[2]; fde_end = bounds[3]; rule = first_rule[substr($5, 5)]
	next
}
length($1) == 16 && $1 ~ /^[0-9a-f]+$/ {
	if (!in_fde)
		first_rule[cie] = $2
	end_row($1)
	low = $1; rule = $2
}
END { end_entry() }

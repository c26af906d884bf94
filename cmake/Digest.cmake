# Writes the hashes of FILES into the header HEADER. A source that embeds those files includes it,
# because ccache does not see what .incbin reads, and would reuse an object with their old bytes.
file(WRITE "${HEADER}" "")
string(REPLACE "|" ";" files "${FILES}")
foreach(embedded IN LISTS files)
  file(SHA256 "${embedded}" digest)
  file(APPEND "${HEADER}" "// ${digest}\n")
endforeach()

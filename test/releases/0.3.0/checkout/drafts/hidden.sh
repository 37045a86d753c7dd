grep -q done every-key.txt

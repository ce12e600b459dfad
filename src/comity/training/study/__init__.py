"""The study of Bleiweiss (2019): every baseline and operator, over several seeds."""

"""MODEL TEXTS.json: print the seconds that sentence-transformers takes, once it is loaded and warm."""

import json
import sys
import time
from pathlib import Path

from sentence_transformers import SentenceTransformer

model = SentenceTransformer(sys.argv[1])
texts = json.loads(Path(sys.argv[2]).read_bytes())
model.encode(texts[:8])
started = time.perf_counter()
model.encode(texts, normalize_embeddings=True)
print(time.perf_counter() - started)

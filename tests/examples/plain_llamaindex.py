"""Print what LlamaIndex retrieves with no wsb: `python plain_llamaindex.py MODEL FOLDER QUERY...`."""

import json
import sys

from llama_index.core import SimpleDirectoryReader, VectorStoreIndex
from llama_index.embeddings.huggingface import HuggingFaceEmbedding
from llama_index.readers.file import PandasCSVReader

model, folder, *queries = sys.argv[1:]
readers = {".csv": PandasCSVReader(pandas_config={"header": None})}
documents = SimpleDirectoryReader(folder, recursive=True, file_extractor=readers).load_data()
for document in documents:  # the path is embedded with the text, so it has to be the sandbox's
    document.metadata["file_path"] = document.metadata["file_path"].replace(folder, "/workspace")
index = VectorStoreIndex.from_documents(documents, embed_model=HuggingFaceEmbedding(model_name=model))
retriever = index.as_retriever(similarity_top_k=5)
found = [[(hit.metadata["file_path"], hit.text) for hit in retriever.retrieve(query)] for query in queries]
print(json.dumps(found))

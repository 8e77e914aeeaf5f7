# /// script
# dependencies = [
#     "langchain-core~=1.9",
#     "langchain-huggingface",
#     "langchain-text-splitters",
#     "markitdown[docx,pdf,pptx,xls,xlsx]~=0.1.10",
#     "pypdfium2",
#     "sentence-transformers",
# ]
#
# [tool.wsb]
# weights = ["sentence-transformers/all-MiniLM-L6-v2"]
# ///
"""LangChain's semantic search over Markdown from markitdown: split, embed, and keep in its vector store."""

import io
import os
from pathlib import Path

import pypdfium2
from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_huggingface import HuggingFaceEmbeddings
from langchain_text_splitters import RecursiveCharacterTextSplitter
from markitdown import MarkItDown, MarkItDownException

import wsb

MODEL = Path(os.environ["WSB_MODELS"], "sentence-transformers--all-MiniLM-L6-v2")
embeddings = HuggingFaceEmbeddings(model_name=str(MODEL))


def build(workspace, out, unit):
    converter = MarkItDown()
    documents = []
    for file in unit.files:
        print(file.path)
        try:
            for page, source in pages(workspace / file.path):
                markdown = converter.convert(source).markdown
                documents.append(Document(markdown, metadata={"file": file.path, "page": page}))
        except (MarkItDownException, pypdfium2.PdfiumError) as error:
            print(f"Skipped: {error}")

    splitter = RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=200)
    store = InMemoryVectorStore.from_documents(splitter.split_documents(documents), embeddings)
    store.dump(str(out / "vectors.json"))
    wsb.add_tools(out, tools)


def pages(path):
    """Give a PDF a page at a time, as markitdown drops the page breaks of any PDF that has a table."""
    if path.suffix.lower() != ".pdf":
        yield None, path
        return
    pdf = pypdfium2.PdfDocument(path)
    for index in range(len(pdf)):
        single, stream = pypdfium2.PdfDocument.new(), io.BytesIO()
        single.import_pages(pdf, [index])
        single.save(stream)
        stream.seek(0)
        yield index + 1, stream


def tools(out):
    store = InMemoryVectorStore.load(str(out / "vectors.json"), embeddings)

    def search(query: str, k: int = 5):
        """Find the k passages of the files that are closest in meaning to the query."""
        return [{"text": hit.page_content, **hit.metadata} for hit in store.similarity_search(query, k=k)]

    return [search]

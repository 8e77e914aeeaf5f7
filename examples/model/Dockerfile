ARG BASE=python:3.12-slim
FROM ${BASE}
RUN python -m pip install --no-cache-dir openai
COPY summaries.py /summaries.py
RUN chmod a+r /summaries.py
CMD ["python", "/summaries.py"]

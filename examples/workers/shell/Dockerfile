ARG BASE=busybox:1.37
FROM ${BASE}
COPY answer.sh /answer.sh
RUN chmod a+r /answer.sh
CMD ["sh", "/answer.sh"]

# Model-written. A question is [in the benchmark's manner, freely reworded, gold answer, evidence files].
task: 912
files:
  postmortem_0412.md: |
    # Postmortem: checkout outage

    **Severity:** SEV-2
    **Duration:** 47 minutes

    At its peak, 63.8% of requests failed. About 12,906 customers were affected, and refunds came to $31,480.
    The fault lay in ledger-sync, whose connection pool held only 20 connections.
  PRD_search.docx: |
    Search, second version
    Results must appear within 350 ms for 95% of queries.
    The beta opens to 2,500 users on 2025-06-16.
    Product owner: Hannah Lindqvist
  接口说明.txt: |
    订单接口说明
    单次请求最多返回200条记录。令牌有效期为7200秒。
    接口可用性目标为99.95%。
  RetryPolicy.java: |
    public class RetryPolicy {
        private static final int MAX_ATTEMPTS = 9;
        private static final long BACKOFF_MILLIS = 1250;
    }
  deploy.json: |
    {"cluster": "eu-west", "replicas": 14, "limits": {"memory_mb": 3072, "cpu": 1.5}}
  tickets.csv: |
    ticket_id;service;priority;assignee;opened;story_points;state
    T-1;ledger-sync;High;Noor;2025-03-02;8;Closed
    T-2;gateway;Low;Felix;2025-03-09;2;Open
    T-3;ledger-sync;High;Noor;2025-04-12;5;Open
    T-4;indexer;Medium;Aiko;2025-04-14;3;Closed
    T-5;gateway;High;;2025-04-20;13;Open
    T-6;ledger-sync;Medium;Felix;2025-05-01;1;Closed
    T-7;mailer;Low;Noor;2025-05-06;2;Closed
    T-8;indexer;Low;Aiko;2025-05-19;5;Open
    T-9;ledger-sync;Low;Noor;2025-05-27;3;Open
  cloud costs.xlsx:
    Monthly: |
      Resource,Region,Monthly Cost,Utilization
      Database,Frankfurt,"$4,200",71%
      Cache,Frankfurt,$880,35%
      Queue,Dublin,$310,12%
      Compute,Dublin,"$9,650",64%
      Storage,Oregon,"$1,420",88%
    Notes: |
      Cost notes,
      ,
      Topic,Remark
      Reserved,Renew in July
      Egress,Under review
  feature_usage.csv: |
    Feature,Plan,Weekly Users,Satisfaction Score
    Export,Pro,1840,4.1
    Export,Free,620,3.2
    Alerts,Pro,2975,4.6
    Sharing,Free,5110,3.9
questions:
  - ["Which files make up the input set of Task 912?", "Show me what's in the folder.", [postmortem_0412.md, PRD_search.docx, 接口说明.txt, RetryPolicy.java, deploy.json, tickets.csv, cloud costs.xlsx, feature_usage.csv], []]
  - ["Count the files that Task 912 needs.", "Just a number, please: attachments required for this task?", 8, []]
  - ['Where should I look for "$31,480" among the inputs to Task 912? Give the filename.', "Which write-up has $31,480?", postmortem_0412.md, [postmortem_0412.md]]
  - ['The team needs the Task 912 file mentioning "99.95%". Which file is it?', "My manager cited 99.95% and I need the source.", 接口说明.txt, [接口说明.txt]]
  - ['Which input document for Task 912 contains the text "1250"?', "Locate 1250 for me.", RetryPolicy.java, [RetryPolicy.java]]
  - ['One of the files of Task 912 includes "3072". Which one is it?', "If I wanted to change the 3072, what would I open?", deploy.json, [deploy.json]]
  - ["While reviewing postmortem_0412.md, what exact value completes this statement: “**Duration:** ___ minutes”?", "How many minutes did the checkout outage last?", 47, [postmortem_0412.md]]
  - ["In t912__postmortem_0412.md, complete this statement: 'At its peak,___ of requests failed.' What exact percentage fills the blank?", "In the postmortem, what goes where the X is in 'At its peak, X of requests failed'?", "63.8%", [postmortem_0412.md]]
  - ["While reviewing PRD_search.docx, what exact value completes this statement: “The beta opens to ___ users on 2025-06-16.”?", "How many users get into the search beta?", "2,500", [PRD_search.docx]]
  - ["While reviewing 接口说明.txt, what exact value completes this statement: “单次请求最多返回200条记录。令牌有效期为___秒。”?", "令牌的有效期是多少秒？", 7200, [接口说明.txt]]
  - ["While reviewing RetryPolicy.java, what exact value completes this statement: “private static final int MAX_ATTEMPTS = ___;”?", "What is the max number of attempts in the retry policy?", 9, [RetryPolicy.java]]
  - ["For workspace task 912: the summary says that ___ customers were hit by the outage What is the number?", "How many customers did the outage affect?", 12906, [postmortem_0412.md]]
  - ["Who is the product owner of search?", "Who owns the search product?", Hannah Lindqvist, [PRD_search.docx]]
  - ["How many replicas does deploy.json specify?", "What replica count do we deploy with?", 14, [deploy.json]]
  - ["How many data rows are in the Notes sheet of cloud costs.xlsx for Task 912?", "Count the rows on the Notes tab of the cloud costs workbook.", 4, [cloud costs.xlsx]]
  - ["What is the maximum Monthly Cost recorded in the Monthly sheet of cloud costs.xlsx for Task 912?", "What's the most that any one resource costs us monthly?", 9650, [cloud costs.xlsx]]
  - ["What is the maximum Utilization recorded in the Monthly sheet of cloud costs.xlsx for Task 912?", "Peak utilization in the cloud costs file?", 88, [cloud costs.xlsx]]
  - ["In the sheet worksheet of tickets.csv, how many rows contain a non-empty 'assignee' value?", "How many tickets have been given an assignee?", 8, [tickets.csv]]
  - ["In the sheet worksheet of feature_usage.csv, how many rows have a distinct non-empty 'Feature' value?", "Ignoring repeats, how many features are in feature_usage.csv?", 3, [feature_usage.csv]]
  - ["How many tickets have priority 'High' and state 'Open'?", "How many high-priority tickets are still open?", 2, [tickets.csv]]
  - ["What is the sum of story points for tickets assigned to Noor?", "How many story points does Noor carry altogether?", 18, [tickets.csv]]
  - ["Which region has the highest total monthly cost?", "Where do we spend the most per month, by region?", Dublin, [cloud costs.xlsx]]
  - ["Which assignee has the most tickets?", "Who's been assigned more tickets than anyone else?", Noor, [tickets.csv]]
  - ["What is the average Satisfaction Score for the Pro plan?", "How satisfied are Pro customers on average?", 4.35, [feature_usage.csv]]
  - ["Which resources have a utilization below 50%?", "Name every resource running under 50% utilization.", [Cache, Queue], [cloud costs.xlsx]]
  - ["How many tickets were opened in April 2025?", "Tickets opened during April: how many?", 3, [tickets.csv]]
  - ["What is the priority of ticket T-4?", "How urgent is T-4?", Medium, [tickets.csv]]
  - ["The handoff includes several tabular files. Which required file contains the 'Weekly Users' field, and how many records are in its sheet worksheet?", "Weekly Users is a column in which file, and how many lines of data has it got?", "feature_usage.csv; 4", [feature_usage.csv]]
  - ["In t912__postmortem_0412.md, find the value that also appears under 'service' in the sheet sheet of tickets.csv. What is the value, and how many rows match it?", "Which service does the postmortem blame, and how many tickets does that service have?", "ledger-sync; 4", [postmortem_0412.md, tickets.csv]]
  - ["Among the CSV inputs of Task 912, which file has the most data rows?", "Which of the CSVs is longest?", tickets.csv, [tickets.csv, feature_usage.csv]]
  - ["What is the on-call stipend?", "How many vacation days do contractors get?", INSUFFICIENT_EVIDENCE, []]

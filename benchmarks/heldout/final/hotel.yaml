# Model-written. A question is [in the benchmark's manner, freely reworded, gold answer, evidence files].
task: 911
files:
  guest_services_manual.md: |
    # Guest services manual

    Owner: Beatriz Almeida

    ## Check-out
    Late check-out is charged at $35 per hour after noon. Members of the loyalty scheme get 12.5% off the room rate.
    Lost property is kept for 90 days, and then given to charity.

    ## Groups
    A group is 10 rooms or more, and pays a deposit of **30%** on booking. The ballroom seats 420 guests.
  incident_log.txt: |
    INCIDENT LOG
    Date: 2024-11-08
    Reported by: Kofi Mensah
    A burst pipe flooded room 314. The damage was assessed at $6,875.40, and the room was closed for 5 nights.
    Insurer's reference: CLM-772041
  Q4 marketing plan.docx: |
    Marketing plan for the fourth quarter
    We aim to raise direct bookings by 18% with a budget of $54,000.
    The newsletter reaches 23,910 subscribers, with an open rate of 41.3%.
    The campaign starts on October 7, 2024.
  员工手册.md: |
    # 员工手册

    试用期为6个月。正式员工每年享有15天带薪年假。
    夜班补贴为每班120元，全勤奖为每月550元。
  booking_api.json: |
    {
      "service": "reservations",
      "version": "2.9.1",
      "rate_limit_per_minute": 1800,
      "cache": {"ttl_seconds": 240, "max_entries": 65536}
    }
  bookings_nov.csv: |
    Booking Ref,Guest,Room,Room Type,Channel,Check In,Nights,Total Paid
    B501,Amara Diallo,101,Single,Direct,2024-11-01,2,260
    B502,Jon Pike,314,Suite,Agency,2024-11-02,4,1480
    B503,Li Na,205,Double,Direct,2024-11-05,3,555
    B504,Omar Said,314,Suite,Website,2024-11-15,1,395
    B505,Eva Novak,207,Double,Website,2024-11-16,6,1050
    B506,Raj Patel,102,Single,,2024-11-20,1,135
    B507,Sue Byrne,205,Double,Website,2024-11-23,2,380
    B508,Tim Falk,208,Double,Agency,2024-11-28,5,890
  1_operations-dashboard.xlsx:
    Occupancy: |
      Occupancy by month,,
      Prepared by the front office,,
      ,,
      Month,Rooms Sold,Occupancy Rate
      September,2710,0.82
      October,2544,0.74
      November,2105,0.64
    Purchasing: |
      PO Number,Vendor,Department,Quantity,Order Value,Approved
      PO-1,LinenCo,Housekeeping,400,5200,Yes
      PO-2,FreshFields,Kitchen,90,1875.5,Yes
      PO-3,LinenCo,Spa,60,960,No
      PO-4,BrightLamp,Maintenance,150,1125,Yes
      PO-5,FreshFields,Kitchen,120,2410,No
      PO-6,CleanPro,Housekeeping,75,830,Yes
    排班表: |
      姓名,部门,工时
      王芳,前台,168
      刘强,客房,176
      陈静,前台,152
questions:
  - ["What source files should be collected for Task 911?", "Could you enumerate the documents this job depends on?", [guest_services_manual.md, incident_log.txt, Q4 marketing plan.docx, 员工手册.md, booking_api.json, bookings_nov.csv, 1_operations-dashboard.xlsx], []]
  - ["How many required files does the Task 911 checklist have?", "Tally up the inputs for me. What's the total?", 7, []]
  - ['Which required file for Task 911 has "23,910" in it?', "I recall 23,910 from somewhere, but where?", Q4 marketing plan.docx, [Q4 marketing plan.docx]]
  - ['A value of "772041" appears in one source for Task 911. Identify the file.', "Point me to whichever file carries the number 772041.", incident_log.txt, [incident_log.txt]]
  - ['Find "65536" among the documents used by Task 911. What is the matching filename?', "65536 is written in one of these. Which?", booking_api.json, [booking_api.json]]
  - ['Which file in the Task 911 handoff includes "550"?', "哪份文档提到了全勤奖？", 员工手册.md, [员工手册.md]]
  - ["While reviewing guest_services_manual.md, what exact value completes this statement: “Lost property is kept for ___ days, and then given to charity.”?", "For how many days do we hold on to lost property?", 90, [guest_services_manual.md]]
  - ["In t911__incident_log.md, complete this statement: 'The damage was assessed at ___, and the room was closed for 5 nights.' What exact amount fills the blank?", "What did the flood damage come to?", "$6,875.40", [incident_log.txt]]
  - ["While reviewing Q4 marketing plan.docx, what exact value completes this statement: “The newsletter reaches 23,910 subscribers, with an open rate of ___.”?", "The marketing plan puts the newsletter's open rate at what?", "41.3%", [Q4 marketing plan.docx]]
  - ["While reviewing 员工手册.md, what exact value completes this statement: “试用期为6个月。正式员工每年享有___天带薪年假。”?", "正式员工每年有几天年假？", 15, [员工手册.md]]
  - ['While reviewing booking_api.json, what exact value completes this statement: “"rate_limit_per_minute": ___,”?', "What is the per-minute rate limit on the reservations service?", 1800, [booking_api.json]]
  - ["For workspace task 911: the plan states a direct bookings growth target of ___ What is the percentage?", "By what percent are direct bookings supposed to grow?", 18, [Q4 marketing plan.docx]]
  - ["According to the guest services manual, how many guests does the ballroom seat?", "What's the seating capacity of the ballroom?", 420, [guest_services_manual.md]]
  - ["Who reported the incident in incident_log.txt?", "Name the person who reported the burst pipe.", Kofi Mensah, [incident_log.txt]]
  - ["How many data rows are in the Occupancy sheet of 1_operations-dashboard.xlsx for Task 911?", "Below its first line, how many rows does the dashboard's Occupancy tab run to?", 6, [1_operations-dashboard.xlsx]]
  - ["How many data rows are in the sheet sheet of bookings_nov.csv for Task 911?", "How long is bookings_nov.csv, not counting the header?", 8, [bookings_nov.csv]]
  - ["What is the maximum Order Value recorded in the Purchasing sheet of 1_operations-dashboard.xlsx for Task 911?", "What was our steepest order value in purchasing?", 5200, [1_operations-dashboard.xlsx]]
  - ["What is the maximum 工时 recorded in the 排班表 sheet of 1_operations-dashboard.xlsx for Task 911?", "排班表里最高的工时是多少？", 176, [1_operations-dashboard.xlsx]]
  - ["How many rows in the sheet sheet of bookings_nov.csv contain a non-empty 'Channel' value?", "In the November bookings, count the rows where Channel has something in it.", 7, [bookings_nov.csv]]
  - ["In the Purchasing worksheet of 1_operations-dashboard.xlsx, how many rows have a distinct non-empty 'Vendor' value?", "How many separate vendors do we buy from?", 4, [1_operations-dashboard.xlsx]]
  - ["What is the total Order Value for the 'Kitchen' department?", "All told, what value of orders did the kitchen place?", 4285.5, [1_operations-dashboard.xlsx]]
  - ["Which room type has the most bookings?", "What's our most popular room type?", Double, [bookings_nov.csv]]
  - ["What is the average number of nights for bookings made through the Website channel?", "Typically, how many nights does a website booking last? Use the mean.", 3, [bookings_nov.csv]]
  - ["Which guest has the highest Total Paid?", "Which guest paid us the most?", Jon Pike, [bookings_nov.csv]]
  - ["How many purchase orders have a Quantity of at least 100?", "How many POs were for a quantity of 100 or above?", 3, [1_operations-dashboard.xlsx]]
  - ["Which month had the lowest Rooms Sold?", "In which month did we sell the fewest rooms?", November, [1_operations-dashboard.xlsx]]
  - ["Which vendor has the highest total order value, and what is the total?", "Who is our top vendor by combined order value, and how much is that?", "LinenCo; 6160", [1_operations-dashboard.xlsx]]
  - ["Among the files required for Task 911, which tabular input contains the column 'Room Type', and how many data rows does its sheet sheet contain?", "One table has a Room Type field. Tell me its file name followed by its number of rows.", "bookings_nov.csv; 8", [bookings_nov.csv]]
  - ["Find the value in t911__incident_log.md that also occurs in the 'Room' column of bookings_nov.csv. What is it, and how many rows contain it?", "Which room from the incident log is also in the bookings, and how many bookings does it have?", "314; 2", [incident_log.txt, bookings_nov.csv]]
  - ["Among the documents required for Task 911, identify the file containing the value that also appears under 'Room' in bookings_nov.csv. Report the document, the value, and how many table rows match it.", "Some document repeats an entry of the Room column of bookings_nov.csv. I want that document, the entry, and its row count.", "incident_log.txt; 314; 2", [incident_log.txt, bookings_nov.csv]]

# Model-written. A question is [in the benchmark's manner, freely reworded, gold answer, evidence files].
task: 901
files:
  carrier_policy.md: |
    # Carrier policy

    Last reviewed on 2025-02-14 by Imogen Hartley.

    ## Service levels
    Carriers must deliver **96.5%** of parcels within the promised window. A late delivery costs the carrier $18.50 per parcel.
    Claims for damage are filed within 21 days of delivery, and are settled within 45 days.

    ## Exceptions
    Route R-204 is closed for bridge repairs, and its loads go by rail. The fuel surcharge is capped at 7.25% of the base rate.

    | Tier | Monthly volume | Rebate |
    |---|---|---|
    | Bronze | 1,200 | 1.5% |
    | Silver | 4,800 | 3% |
    | Gold | 12,500 | 4.75% |
  handover notes.docx: |
    Night shift handover
    The night shift unloaded 342 pallets and left 17 in the yard.
    Forklift FL-0093 is out of service until Thursday. The repair quote is $2,140.
    Shift lead: Tomasz Wrobel
  仓库管理规定.txt: |
    仓库管理规定
    一、冷库温度必须保持在4摄氏度以下。
    二、每月盘点差异率不得超过0.35%，超过时须在3个工作日内上报。
    三、仓库负责人：李文静
    四、年度保险费用为86400元。
  scanner_config.json: |
    {
      "site": "Leeds North",
      "firmware": "4.12.7",
      "network": {"port": 8443, "timeout_seconds": 75, "max_retries": 6},
      "battery_warning_percent": 15
    }
  shipments.csv: |
    shipment_id,ship_date,carrier,route,status,weight_kg,freight_cost
    S-1001,2025-01-04,Northway,R-101,Delivered,120.5,"$1,310.00"
    S-1002,2025-01-09,BlueHaul,R-204,Delayed,88,$240.50
    S-1003,2025-01-21,Northway,R-101,Delivered,310,$760.00
    S-1004,2025-02-02,Kestrel,R-330,Lost,45.5,$130.25
    S-1005,2025-02-11,BlueHaul,R-204,Delivered,150,$415.00
    S-1006,2025-02-19,Northway,R-330,Delayed,220,$590.75
    S-1007,2025-03-03,Kestrel,R-101,Delivered,95,$260.00
    S-1008,2025-03-15,Northway,R-204,Delivered,400,$980.00
    S-1009,2025-03-22,BlueHaul,R-118,Delivered,61,
  stock_report-2025.xlsx:
    Summary: |
      Stock report 2025,,
      ,,
      Zone,Pallet Slots,Used
      Ambient,900,712
      Chilled,300,288
      Frozen,150,96
      Total,1350,1096
    Items: |
      SKU,Item Name,Supplier,Unit Price,On Hand,Reorder Level
      A-11,Stretch wrap,Polyco,14.2,340,100
      A-12,Corner boards,Polyco,0.85,5200,2000
      B-20,Pallet jack,Liftek,389,6,2
      B-21,Dock plate,Liftek,1240,3,4
      C-30,Thermal labels,Inkwell,9.6,80,150
      C-31,Ribbon,,22,45,20
    库存明细: |
      物料编码,物料名称,库存数量,单价
      W001,纸箱,1500,2.5
      W002,胶带,800,4
      W003,托盘,120,65
      W004,缠绕膜,260,38
questions:
  - ["Which files are needed for Task 901?", "Give me a rundown of everything that's in this workspace.", [carrier_policy.md, handover notes.docx, 仓库管理规定.txt, scanner_config.json, shipments.csv, stock_report-2025.xlsx], []]
  - ["How many source files does Task 901 require?", "What's the size of the input set here, counted in documents?", 6, []]
  - ['Which file for Task 901 contains "$2,140"?', "Someone quoted $2,140 at me. Where did that come from?", handover notes.docx, [handover notes.docx]]
  - ['One of the inputs to Task 901 includes "86400". Which one?', "86400这个数字出现在哪个文件里？", 仓库管理规定.txt, [仓库管理规定.txt]]
  - ['A colleague recalls “8443” but not where. Which file should they open?', "Track down the source that has 8443 in it.", scanner_config.json, [scanner_config.json]]
  - ["In t901__carrier_policy.md, complete this statement: 'Carriers must deliver **___** of parcels within the promised window.' What exact percentage fills the blank?", "What share of parcels do carriers have to get there on time?", "96.5%", [carrier_policy.md]]
  - ["While reviewing handover notes.docx, what exact value completes this statement: “The night shift unloaded ___ pallets and left 17 in the yard.”?", "How many pallets got unloaded overnight, going by the handover?", 342, [handover notes.docx]]
  - ['While reviewing scanner_config.json, what exact value completes this statement: “"timeout_seconds": ___, "max_retries": 6}”?', "What timeout is configured for the scanners?", 75, [scanner_config.json]]
  - ["While reviewing 仓库管理规定.txt, what exact value completes this statement: “二、每月盘点差异率不得超过___，超过时须在3个工作日内上报。”?", "每月盘点差异率的上限是多少？", "0.35%", [仓库管理规定.txt]]
  - ["In t901__carrier_policy.md, complete this statement: '| Silver |___ | 3% |' What exact number fills the blank?", "What monthly volume does the Silver tier need?", "4,800", [carrier_policy.md]]
  - ["For workspace task 901: the fuel surcharge cap is stated as ___ of the base rate What is the percentage?", "How high can the fuel surcharge go?", 7.25, [carrier_policy.md]]
  - ["According to the carrier policy, within how many days are damage claims filed?", "If a parcel arrives damaged, how long do we have to file a claim?", 21, [carrier_policy.md]]
  - ["Who is the shift lead in the handover notes?", "Who led the shift?", Tomasz Wrobel, [handover notes.docx]]
  - ["When was the carrier policy last reviewed?", "What's the date of the latest review of our carrier rules?", "2025-02-14", [carrier_policy.md]]
  - ["How many data rows are in the Summary sheet of stock_report-2025.xlsx for Task 901?", "Row count for the stock report's Summary tab, please.", 6, [stock_report-2025.xlsx]]
  - ["How many data rows are in the 库存明细 sheet of stock_report-2025.xlsx for Task 901?", "库存明细表有多少行数据？", 4, [stock_report-2025.xlsx]]
  - ["What is the maximum Unit Price recorded in the Items sheet of stock_report-2025.xlsx for Task 901?", "How high do unit prices go on the Items tab?", 1240, [stock_report-2025.xlsx]]
  - ["In the Items worksheet of stock_report-2025.xlsx, how many rows contain a non-empty 'Supplier' value?", "For how many items is the supplier filled in?", 5, [stock_report-2025.xlsx]]
  - ["In the sheet worksheet of shipments.csv, how many rows have a distinct non-empty 'route' value?", "How many different routes show up in the shipments data?", 4, [shipments.csv]]
  - ["What is the total freight cost for carrier 'Northway'?", "Add up what we paid Northway for freight.", 3640.75, [shipments.csv]]
  - ["Which carrier has the highest total weight?", "Who hauled the most weight overall, carrier-wise?", Northway, [shipments.csv]]
  - ["How many shipments have a status of 'Delayed'?", "Count the delayed shipments.", 2, [shipments.csv]]
  - ["How many shipments have a weight greater than 200 kg?", "Number of shipments with weight over 200?", 3, [shipments.csv]]
  - ["What is the average weight_kg of shipments in February 2025?", "On average, what did a February shipment weigh?", 138.5, [shipments.csv]]
  - ["Which items have an On Hand below their Reorder Level?", "List the item names where on hand is less than the reorder level.", [Dock plate, Thermal labels], [stock_report-2025.xlsx]]
  - ["What is the supplier of 'Pallet jack'?", "Who supplies the pallet jack?", Liftek, [stock_report-2025.xlsx]]
  - ["What is the total 库存数量 across all materials?", "库存数量合计是多少？", 2680, [stock_report-2025.xlsx]]
  - ["What percentage of shipments are Delivered?", "What share of the shipments, in percent, ended up delivered?", 66.67, [shipments.csv]]
  - ["Among the files required for Task 901, which tabular input contains the column 'Reorder Level', and how many data rows does its Items sheet contain?", "I'm after the spreadsheet with a Reorder Level heading. Name it and tell me how long that table is in rows.", "stock_report-2025.xlsx; 6", [stock_report-2025.xlsx]]
  - ["Find the value in t901__carrier_policy.md that also occurs in the 'route' column of shipments.csv. What is it, and how many rows contain it?", "The carrier policy singles out a route. Which one, and how many shipments used it?", "R-204; 3", [carrier_policy.md, shipments.csv]]
  - ["Among the documents required for Task 901, identify the file containing the value that also appears under 'route' in shipments.csv. Report the document, the value, and how many table rows match it.", "One write-up shares a value with the route column in shipments.csv. Give the write-up's filename, the shared value and the number of matching rows.", "carrier_policy.md; R-204; 3", [carrier_policy.md, shipments.csv]]
  - ["What is the pension contribution rate for drivers?", "How much parental leave do employees get?", INSUFFICIENT_EVIDENCE, []]

# Model-written. A question is [in the benchmark's manner, freely reworded, gold answer, evidence files].
task: 902
files:
  _meeting_2025-03-06.md: |
    # Lab meeting, 6 March 2025

    - Chair: Priya Raman
    - Attendees: 11

    The ablation lifted recall from 71.2% to 78.9% on the held-out split. Training took 38 hours on 8 GPUs.
    Run exp-017 diverged and has to be repeated. The paper is due on May 22, 2025.
  _meeting_2025-04-03.md: |
    # Lab meeting, 3 April 2025

    - Chair: Daniel Okafor
    - Attendees: 9

    We labelled 14,250 new images, at a cost of $0.12 per image. Agreement between annotators was 0.83.
  grant_summary.docx: |
    Grant summary
    The foundation awarded $485,000 over 36 months. Overheads take 27% of direct costs.
    The travel allowance is $9,600 a year.
  train.py: |
    BATCH_SIZE = 256
    LEARNING_RATE = 0.0003
    WARMUP_STEPS = 1750

    def schedule(step):
        return min(1.0, step / WARMUP_STEPS) * LEARNING_RATE
  datasets.json: |
    [
      {"name": "Orchard", "licence": "CC BY", "images": 52000, "classes": 14},
      {"name": "Harbour", "licence": "MIT", "images": 8700, "classes": 6},
      {"name": "Tundra", "licence": "CC BY", "images": 131000, "classes": 40}
    ]
  runs.csv: |
    Run ID,Model,Optimizer,Epochs,Accuracy (%),GPU Hours,Owner
    exp-011,ResNet-50,SGD,90,76.1,31,Priya
    exp-012,ResNet-50,AdamW,90,77.4,33,Daniel
    exp-013,ViT-B,AdamW,300,81.2,140,Mei
    exp-014,ViT-B,Lion,300,81.9,128,Mei
    exp-015,ConvNeXt,AdamW,300,82.6,152,Priya
    exp-016,ConvNeXt,SGD,120,79.0,60,
    exp-017,ViT-B,SGD,40,12.5,19,Mei
  2-budget_plan.xlsx:
    Q1 Spend: |
      Category,Vendor,Budgeted,Actual
      Compute,Nimbus,42000,47350
      Compute,Gridline,8000,6100
      Travel,AirGo,2400,1980
      Annotation,Tagworks,15000,17100
    Q2 Spend: |
      Category,Vendor,Budgeted,Actual
      Compute,Nimbus,45000,44100
      Travel,AirGo,2400,3320
      Annotation,Tagworks,9000,8750
      Equipment,Benchco,12000,11890
      Equipment,Optika,3000,2760
    Staff: |
      Employee,Department,Hire Date,Annual Salary
      Priya Raman,Vision,2019-09-01,98000
      Daniel Okafor,Vision,2022-01-17,81000
      Mei Tanaka,Systems,2021-06-07,90500
      Lars Eide,Systems,2024-03-11,72000
      Ana Sousa,Admin,2018-02-05,54000
questions:
  - ["Please list the required inputs of Task 902.", "What materials do I have to gather before I get going?", [_meeting_2025-03-06.md, _meeting_2025-04-03.md, grant_summary.docx, train.py, datasets.json, runs.csv, 2-budget_plan.xlsx], []]
  - ["How many Markdown files are among the inputs of Task 902?", "Number of .md files in the folder?", 2, []]
  - ['Which source of Task 902 mentions "14,250"?', "In what document does the figure 14,250 turn up?", _meeting_2025-04-03.md, [_meeting_2025-04-03.md]]
  - ['I need to check "1750" for Task 902. Which of its files has it?', "grep for 1750 and tell me the filename", train.py, [train.py]]
  - ['Which input of Task 902 contains "27%"?', "Which document talks about overheads?", grant_summary.docx, [grant_summary.docx]]
  - ["While reviewing _meeting_2025-03-06.md, what exact value completes this statement: “The ablation lifted recall from 71.2% to ___ on the held-out split.”?", "Fill in the gap from the March meeting: recall went from 71.2% to [blank] on the held-out split.", "78.9%", [_meeting_2025-03-06.md]]
  - ["In t902__grant_summary.md, complete this statement: 'The foundation awarded ___ over 36 months.' What exact amount fills the blank?", "How much money did the foundation give us?", "$485,000", [grant_summary.docx]]
  - ["While reviewing _meeting_2025-04-03.md, what exact value completes this statement: “- Attendees: ___”?", "How many attendees were at the meeting chaired by Daniel Okafor?", 9, [_meeting_2025-04-03.md]]
  - ["While reviewing train.py, what exact value completes this statement: “LEARNING_RATE = ___”?", "What learning rate does the training script use?", 0.0003, [train.py]]
  - ["In t902___meeting_2025-03-06.md, complete this statement: 'The paper is due on ___.' What exact date fills the blank?", "When is the paper due?", "May 22, 2025", [_meeting_2025-03-06.md]]
  - ["For workspace task 902: the report gives the yearly travel allowance as ___ What is the amount?", "What can we spend on travel each year under the grant?", 9600, [grant_summary.docx]]
  - ["How many hours did training take, according to the meeting notes?", "How long did the training run take, per the meeting minutes?", 38, [_meeting_2025-03-06.md]]
  - ["How many data rows are in the Q2 Spend sheet of 2-budget_plan.xlsx for Task 902?", "How many entries does the budget workbook have under Q2 Spend?", 5, [2-budget_plan.xlsx]]
  - ["What is the maximum Actual recorded in the Q1 Spend sheet of 2-budget_plan.xlsx for Task 902?", "Biggest actual figure in Q1?", 47350, [2-budget_plan.xlsx]]
  - ["What is the minimum GPU Hours recorded in the sheet sheet of runs.csv for Task 902?", "What's the fewest GPU hours any run needed?", 19, [runs.csv]]
  - ["In the sheet worksheet of runs.csv, how many rows contain a non-empty 'Owner' value?", "How many runs have an owner that isn't blank?", 6, [runs.csv]]
  - ["How many runs have an empty Owner?", "How many runs are missing an owner?", 1, [runs.csv]]
  - ["How many unique optimizers are used in the runs?", "How many kinds of optimizer did we try?", 3, [runs.csv]]
  - ["Which model has the highest average accuracy?", "On mean accuracy, what model comes out best?", ConvNeXt, [runs.csv]]
  - ["Which Run ID has the highest accuracy?", "Name the run that scored best on accuracy.", exp-015, [runs.csv]]
  - ["What is the total GPU Hours of runs where the Model is 'ViT-B' and the Optimizer is not 'SGD'?", "Sum the GPU hours for ViT-B, excluding SGD.", 268, [runs.csv]]
  - ["What is the most common optimizer for ViT-B and ConvNeXt runs with at least 300 epochs?", "Among runs of 300 epochs or more, which optimizer appears most often?", AdamW, [runs.csv]]
  - ["What is the average annual salary in the Systems department?", "What does Systems pay as salary, on average?", 81250, [2-budget_plan.xlsx]]
  - ["How many employees were hired after 2021?", "Count staff with a hire date later than 2021.", 2, [2-budget_plan.xlsx]]
  - ["Which employee has the earliest hire date?", "Who was hired first?", Ana Sousa, [2-budget_plan.xlsx]]
  - ["What is the difference between Actual and Budgeted for Tagworks in Q1 Spend?", "In Q1, by how much did Tagworks' actual exceed the budgeted amount?", 2100, [2-budget_plan.xlsx]]
  - ["Which category has the highest total Actual in Q2 Spend, and what is that total?", "For Q2, name the category with the largest summed actual and give the sum.", "Compute; 44100", [2-budget_plan.xlsx]]
  - ["What are the top 2 runs by GPU Hours?", "List the two runs that used the most GPU hours.", [exp-015, exp-013], [runs.csv]]
  - ["How many images does the Tundra dataset have?", "Tundra: how big is it in images?", 131000, [datasets.json]]
  - ["The handoff includes several tabular files. Which required file contains the 'Optimizer' field, and how many records are in its sheet worksheet?", "Where is the Optimizer column kept, and what's the record count there?", "runs.csv; 7", [runs.csv]]
  - ["In t902___meeting_2025-03-06.md, find the value that also appears under 'Run ID' in the sheet sheet of runs.csv. What is the value, and how many rows match it?", "Cross-check _meeting_2025-03-06.md against the Run ID column of runs.csv: what do they have in common, and how often does it occur in the table?", "exp-017; 1", [_meeting_2025-03-06.md, runs.csv]]
  - ["What is the accuracy of the run that _meeting_2025-03-06.md mentions?", "Look up the accuracy for the run named in _meeting_2025-03-06.md.", 12.5, [_meeting_2025-03-06.md, runs.csv]]

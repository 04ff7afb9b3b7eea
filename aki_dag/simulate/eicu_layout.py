"""eICU's files and spellings, keyed by the simulator's own names."""

HEADERS = {
    "patient.csv.gz": (
        "patientunitstayid patienthealthsystemstayid gender age ethnicity hospitalid wardid apacheadmissiondx "
        "admissionheight hospitaladmittime24 hospitaladmitoffset hospitaladmitsource hospitaldischargeyear "
        "hospitaldischargetime24 hospitaldischargeoffset hospitaldischargelocation hospitaldischargestatus unittype "
        "unitadmittime24 unitadmitsource unitvisitnumber unitstaytype admissionweight dischargeweight "
        "unitdischargetime24 unitdischargeoffset unitdischargelocation unitdischargestatus uniquepid"
    ),
    "hospital.csv.gz": "hospitalid numbedscategory teachingstatus region",
    "lab.csv.gz": (
        "#labid patientunitstayid labresultoffset labtypeid labname labresult labresulttext labmeasurenamesystem "
        "labmeasurenameinterface labresultrevisedoffset"
    ),
    "treatment.csv.gz": "#treatmentid patientunitstayid treatmentoffset treatmentstring activeupondischarge",
    "diagnosis.csv.gz": (
        "#diagnosisid patientunitstayid activeupondischarge diagnosisoffset diagnosisstring icd9code diagnosispriority"
    ),
    "pastHistory.csv.gz": (
        "#pasthistoryid patientunitstayid pasthistoryoffset pasthistoryenteredoffset pasthistorynotetype "
        "pasthistorypath pasthistoryvalue pasthistoryvaluetext"
    ),
    "medication.csv.gz": (
        "#medicationid patientunitstayid drugorderoffset drugstartoffset drugivadmixture drugordercancelled drugname "
        "drughiclseqno dosage routeadmin frequency loadingdose prn drugstopoffset gtc"
    ),
    "intakeOutput.csv.gz": (
        "#intakeoutputid patientunitstayid intakeoutputoffset intaketotal outputtotal dialysistotal nettotal "
        "intakeoutputentryoffset cellpath celllabel cellvaluenumeric cellvaluetext"
    ),
    "infusionDrug.csv.gz": (
        "#infusiondrugid patientunitstayid infusionoffset drugname drugrate infusionrate drugamount volumeoffluid "
        "patientweight"
    ),
    "nurseCharting.csv.gz": (
        "#nursingchartid patientunitstayid nursingchartoffset nursingchartentryoffset nursingchartcelltypecat "
        "nursingchartcelltypevallabel nursingchartcelltypevalname nursingchartvalue"
    ),
    "respiratoryCharting.csv.gz": (
        "#respchartid patientunitstayid respchartoffset respchartentryoffset respcharttypecat respchartvaluelabel "
        "respchartvalue"
    ),
    "vitalPeriodic.csv.gz": (
        "#vitalperiodicid patientunitstayid observationoffset temperature sao2 heartrate respiration cvp etco2 "
        "systemicsystolic systemicdiastolic systemicmean pasystolic padiastolic pamean st1 st2 st3 icp"
    ),
    "vitalAperiodic.csv.gz": (
        "#vitalaperiodicid patientunitstayid observationoffset noninvasivesystolic noninvasivediastolic "
        "noninvasivemean paop cardiacoutput cardiacinput svr svri pvr pvri"
    ),
    "microLab.csv.gz": (
        "#microlabid patientunitstayid culturetakenoffset culturesite organism antibiotic sensitivitylevel"
    ),
}

# Name, type, unit.
LABS = {
    "creatinine": ("creatinine", 1, "mg/dL"),
    "bun": ("BUN", 1, "mg/dL"),
    "sodium": ("sodium", 1, "mmol/L"),
    "potassium": ("potassium", 1, "mmol/L"),
    "chloride": ("chloride", 1, "mmol/L"),
    "bicarbonate": ("bicarbonate", 1, "mmol/L"),
    "anion_gap": ("anion gap", 1, None),
    "glucose": ("glucose", 1, "mg/dL"),
    "calcium": ("calcium", 1, "mg/dL"),
    "magnesium": ("magnesium", 1, "mg/dL"),
    "phosphate": ("phosphate", 1, "mg/dL"),
    "wbc": ("WBC x 1000", 3, "K/mcL"),
    "hemoglobin": ("Hgb", 3, "g/dL"),
    "hematocrit": ("Hct", 3, "%"),
    "rbc": ("RBC", 3, "M/mcL"),
    "platelets": ("platelets x 1000", 3, "K/mcL"),
    "rdw": ("RDW", 3, "%"),
    "bands": ("-bands", 3, "%"),
    "inr": ("PT - INR", 3, "ratio"),
    "pt": ("PT", 3, "sec"),
    "ptt": ("PTT", 3, "sec"),
    "albumin": ("albumin", 1, "g/dL"),
    "bilirubin": ("total bilirubin", 1, "mg/dL"),
    "urine_creatinine": ("urinary creatinine", 4, "mg/dL"),
    "ph": ("pH", 7, None),
    "pco2": ("paCO2", 7, "mm Hg"),
    "po2": ("paO2", 7, "mm Hg"),
    "lactate": ("lactate", 1, "mmol/L"),
    "gas_fio2": ("FiO2", 7, "%"),
}
BLOOD_GAS = 7

# Category, label, name.
CHARTS = {
    "heart_rate": ("Vital Signs", "Heart Rate", "Heart Rate"),
    "systolic_pressure": ("Vital Signs", "Non-Invasive BP", "Non-Invasive BP Systolic"),
    "diastolic_pressure": ("Vital Signs", "Non-Invasive BP", "Non-Invasive BP Diastolic"),
    "mean_pressure": ("Vital Signs", "Non-Invasive BP", "Non-Invasive BP Mean"),
    "arterial_systolic_pressure": ("Vital Signs", "Invasive BP", "Invasive BP Systolic"),
    "arterial_diastolic_pressure": ("Vital Signs", "Invasive BP", "Invasive BP Diastolic"),
    "arterial_mean_pressure": ("Vital Signs", "Invasive BP", "Invasive BP Mean"),
    "respiratory_rate": ("Vital Signs", "Respiratory Rate", "Respiratory Rate"),
    "temperature": ("Vital Signs", "Temperature", "Temperature (C)"),
    "spo2": ("Vital Signs", "O2 Saturation", "O2 Saturation"),
    "gcs_eye": ("Scores", "Glasgow coma score", "Eyes"),
    "gcs_verbal": ("Scores", "Glasgow coma score", "Verbal"),
    "gcs_motor": ("Scores", "Glasgow coma score", "Motor"),
    "gcs_total": ("Scores", "Glasgow coma score", "GCS Total"),
}

# Columns that share a row of the monitor's feed.
MONITORS = (
    ("vitalPeriodic", {"heart_rate": "heartrate", "respiratory_rate": "respiration", "spo2": "sao2"}),
    ("vitalAperiodic", {f"{part}_pressure": f"noninvasive{part}" for part in ("systolic", "diastolic", "mean")}),
)

FLOWSHEET = "flowsheet|Flowsheet Cell Labels|I&O|"
FLUIDS = {
    "catheter_urine": "Output (ml)|URINE CATHETER",
    "voided_urine": "Output (ml)|Urine",
    "urine_count": "Output (ml)|Urine Count",
    "saline": "Intake (ml)|Generic Intake (ml)|NS IVF",
    "weight": "Weight|Bodyweight (kg)",
}

TREATMENTS = {
    "ventilation": "pulmonary|ventilation and oxygenation|mechanical ventilation",
    "continuous_dialysis": "renal|dialysis|C V V H D",
    "intermittent_dialysis": "renal|dialysis|hemodialysis",
    "dialysis_catheter": "renal|dialysis|insertion of venous catheter for hemodialysis",
}

INFUSIONS = {
    "norepinephrine": "Norepinephrine (mcg/min)",
    "phenylephrine": "Phenylephrine (mcg/min)",
    "vasopressin": "Vasopressin (units/min)",
}

# Name, HICL code, dose, route.
DRUGS = {
    "vancomycin": ("VANCOMYCIN HCL", 4042, "1000 MG", "IV"),
    "oral_vancomycin": ("VANCOMYCIN", 4042, "125 MG", "PO"),
    "piperacillin_tazobactam": ("PIPERACILLIN/TAZOBACTAM", 8738, "3.375 G", "INTRAVENOU"),
    "cefepime": ("CEFEPIME HCL 2 G IJ SOLR", 10132, "2 g", "IV"),
    "ceftriaxone": ("CEFTRIAXONE SODIUM 1 G IJ SOLR", 3996, "1 g", "Intravenous"),
    "gentamicin": ("GENTAMICIN", None, "80 MG", "IV"),
    "ketorolac": ("KETOROLAC", 5175, "30 MG", "IV"),
    "furosemide": ("FUROSEMIDE", 3660, "40 MG", "IV"),
    "pantoprazole": ("PANTOPRAZOLE", 22008, "40 MG", "PO"),
}

CULTURE_SITES = {"blood": "Blood, Venipuncture", "urine": "Urine, Catheter Specimen"}

DIAGNOSES = {
    "sepsis": ("cardiovascular|shock / hypotension|sepsis", "038.9, A41.9"),
    "acute_kidney_injury": ("renal|disorder of kidney|acute renal failure", "584.9, N17.9"),
    "end_stage_kidney_disease": ("renal|disorder of kidney|ESRD (end stage renal disease)", "585.6, N18.6"),
    "chronic_kidney_disease": ("renal|disorder of kidney|chronic kidney disease", "585.9, N18.9"),
}

HISTORY_ROOT = "notes/Progress Notes/Past History/Organ Systems/"
HISTORY = {
    "end_stage_kidney_disease": "Renal  (R)/Renal Failure/renal failure - hemodialysis",
    "chronic_kidney_disease": "Renal  (R)/Renal Insufficiency/renal insufficiency - creatinine 1-2",
    "metastatic_cancer": "Hematology/Oncology (R)/Cancer/Metastases/liver",
    "heart_failure": "Cardiovascular (R)/Congestive Heart Failure/CHF",
    "myocardial_infarction": "Cardiovascular (R)/Myocardial Infarction/MI - date unknown",
    "peripheral_vascular_disease": "Cardiovascular (R)/Peripheral Vascular Disease/peripheral vascular disease",
    "stroke": "Neurologic/Strokes/stroke - date unknown",
    "dementia": "Neurologic/Dementia/dementia",
    "lung_disease": "Pulmonary/COPD/COPD  - moderate",
    "cirrhosis": "Gastrointestinal (R)/Cirrhosis/clinical diagnosis",
    "diabetes": "Endocrine (R)/Non-Insulin Dependent Diabetes/medication dependent",
    "hypertension": "Cardiovascular (R)/Hypertension Requiring Treatment/hypertension requiring treatment",
}

# Medical, infected, surgical.
ADMISSION_DIAGNOSES = (
    "CHF, congestive heart failure",
    "Sepsis, pulmonary",
    "CABG alone, coronary artery bypass grafting",
)

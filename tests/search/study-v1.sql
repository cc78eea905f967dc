BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (
	study_id INTEGER NOT NULL,
	study_name VARCHAR(512) NOT NULL,
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'vicinal');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL,
	direction VARCHAR(8) NOT NULL,
	study_id INTEGER NOT NULL,
	objective INTEGER NOT NULL,
	PRIMARY KEY (study_direction_id),
	UNIQUE (study_id, objective),
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MAXIMIZE',1,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL,
	study_id INTEGER,
	"key" VARCHAR(512),
	value_json TEXT,
	PRIMARY KEY (study_system_attribute_id),
	UNIQUE (study_id, "key"),
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL,
	study_id INTEGER,
	"key" VARCHAR(512),
	value_json TEXT,
	PRIMARY KEY (study_user_attribute_id),
	UNIQUE (study_id, "key"),
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(1,1,'header','{"format": "vicinal.study", "version": 1, "space": {"kind": "AutoAugmentSpace", "ops": [["Rotate", "50953422875e9447"], ["Invert", "e8750fdac9454aff"]], "decisions": [3, "3cb4da7f852d338b"]}, "about": {"data": "digits"}}');
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL,
	trial_id INTEGER NOT NULL,
	heartbeat DATETIME NOT NULL,
	PRIMARY KEY (trial_heartbeat_id),
	UNIQUE (trial_id),
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL,
	trial_id INTEGER NOT NULL,
	step INTEGER NOT NULL,
	intermediate_value FLOAT,
	intermediate_value_type VARCHAR(7) NOT NULL,
	PRIMARY KEY (trial_intermediate_value_id),
	UNIQUE (trial_id, step),
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_intermediate_values" VALUES(1,1,0,-7.66690000000000093649e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(2,1,1,2.33309999999999961861e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(3,2,0,-1.04,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(4,2,1,-4.00000000000000077715e-02,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(5,3,0,0.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(6,3,1,1.0,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(7,4,0,-1.18,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(8,4,1,-1.80000000000000021094e-01,'FINITE');
INSERT INTO "trial_intermediate_values" VALUES(9,6,0,-0.73332,'FINITE');
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL,
	trial_id INTEGER,
	param_name VARCHAR(512),
	param_value FLOAT,
	distribution_json TEXT,
	PRIMARY KEY (param_id),
	UNIQUE (trial_id, param_name),
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'1.1 op',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(2,1,'1.1 probability',7.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(3,1,'1.1 magnitude',3.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
INSERT INTO "trial_params" VALUES(4,2,'1.1 op',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(5,2,'1.1 probability',2.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(6,2,'1.1 magnitude',0.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
INSERT INTO "trial_params" VALUES(7,3,'1.1 op',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(8,3,'1.1 probability',10.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(9,3,'1.1 magnitude',9.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
INSERT INTO "trial_params" VALUES(10,4,'1.1 op',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(11,4,'1.1 probability',9.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(12,4,'1.1 magnitude',5.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
INSERT INTO "trial_params" VALUES(13,5,'1.1 op',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(14,5,'1.1 probability',5.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(15,5,'1.1 magnitude',3.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
INSERT INTO "trial_params" VALUES(16,6,'1.1 op',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(17,6,'1.1 probability',4.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(18,6,'1.1 magnitude',6.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
INSERT INTO "trial_params" VALUES(19,7,'1.1 op',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": [0, 1]}}');
INSERT INTO "trial_params" VALUES(20,7,'1.1 probability',7.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 10}}');
INSERT INTO "trial_params" VALUES(21,7,'1.1 magnitude',9.0,'{"name": "IntDistribution", "attributes": {"log": false, "step": 1, "low": 0, "high": 9}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL,
	trial_id INTEGER,
	"key" VARCHAR(512),
	value_json TEXT,
	PRIMARY KEY (trial_system_attribute_id),
	UNIQUE (trial_id, "key"),
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL,
	trial_id INTEGER,
	"key" VARCHAR(512),
	value_json TEXT,
	PRIMARY KEY (trial_user_attribute_id),
	UNIQUE (trial_id, "key"),
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'number','0');
INSERT INTO "trial_user_attributes" VALUES(2,1,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
INSERT INTO "trial_user_attributes" VALUES(3,2,'number','1');
INSERT INTO "trial_user_attributes" VALUES(4,2,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
INSERT INTO "trial_user_attributes" VALUES(5,3,'number','2');
INSERT INTO "trial_user_attributes" VALUES(6,3,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
INSERT INTO "trial_user_attributes" VALUES(7,4,'number','3');
INSERT INTO "trial_user_attributes" VALUES(8,4,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
INSERT INTO "trial_user_attributes" VALUES(9,5,'number','4');
INSERT INTO "trial_user_attributes" VALUES(10,5,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
INSERT INTO "trial_user_attributes" VALUES(11,5,'error','"ZeroDivisionError: division by zero"');
INSERT INTO "trial_user_attributes" VALUES(12,6,'number','5');
INSERT INTO "trial_user_attributes" VALUES(13,6,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
INSERT INTO "trial_user_attributes" VALUES(14,7,'number','6');
INSERT INTO "trial_user_attributes" VALUES(15,7,'owner','["elsewhere", 32369, 3570.7699999809265, "b5bd0939dbac4706bb82b06efba95490"]');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL,
	trial_id INTEGER NOT NULL,
	objective INTEGER NOT NULL,
	value FLOAT,
	value_type VARCHAR(7) NOT NULL,
	PRIMARY KEY (trial_value_id),
	UNIQUE (trial_id, objective),
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,2.33309999999999961861e-01,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,-4.00000000000000077715e-02,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,1.0,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,-1.80000000000000021094e-01,'FINITE');
INSERT INTO "trial_values" VALUES(5,6,0,2.66680000000000028137e-01,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL,
	number INTEGER,
	study_id INTEGER,
	state VARCHAR(8) NOT NULL,
	datetime_start DATETIME,
	datetime_complete DATETIME,
	PRIMARY KEY (trial_id),
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-04 18:42:42.591018','2027-01-04 18:42:42.720907');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-04 18:42:42.763699','2027-01-04 18:42:42.870339');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-04 18:42:42.897194','2027-01-04 18:42:42.977212');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-04 18:42:43.014150','2027-01-04 18:42:43.087386');
INSERT INTO "trials" VALUES(5,4,1,'FAIL','2027-01-04 18:42:43.122851','2027-01-04 18:42:43.184770');
INSERT INTO "trials" VALUES(6,5,1,'PRUNED','2027-01-04 18:42:43.208098','2027-01-04 18:42:43.279944');
INSERT INTO "trials" VALUES(7,6,1,'RUNNING','2027-01-04 18:42:43.310956',NULL);
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL,
	schema_version INTEGER,
	library_version VARCHAR(256),
	PRIMARY KEY (version_info_id),
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
COMMIT;
